"""Differentiable solves, and one `fit` that finds the unknown functions behind measurements."""

from drumhead.fem import SolveError
from drumhead.inference.dirichlet import Dirichlet
from drumhead.inference.evolution import evolve
from drumhead.inference.fitting import fit
from drumhead.inference.grid import Grid
from drumhead.inference.membrane import Membrane
from drumhead.inference.modes import Modes
from drumhead.inference.pointwise import Pointwise
from drumhead.inference.result import Fit
from drumhead.inference.terms import Measurement, Tikhonov
from drumhead.inference.unknowns import Scalar

__all__ = [
    "Dirichlet",
    "Fit",
    "Grid",
    "Measurement",
    "Membrane",
    "Modes",
    "Pointwise",
    "Scalar",
    "SolveError",
    "Tikhonov",
    "evolve",
    "fit",
]
