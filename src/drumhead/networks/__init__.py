"""The paper's networks as plain torch modules, their fast training step and their files."""

from drumhead.networks.cnn import EigenvalueCNN
from drumhead.networks.fno import EigenfunctionFNO
from drumhead.networks.runtime import Runtime
from drumhead.networks.weights import Weights, WeightsError, load_weights, save_weights

__all__ = [
    "EigenfunctionFNO",
    "EigenvalueCNN",
    "Runtime",
    "Weights",
    "WeightsError",
    "load_weights",
    "save_weights",
]
