"""Learnable functions of state, of whole fields, of position and of time, as float64 torch modules."""

from drumhead.approx.arguments import Nodes
from drumhead.approx.coordinate_networks import SIREN, WIRE, FourierFeatureNet
from drumhead.approx.operators import DeepONet, FNO1d, FNO2d
from drumhead.approx.perceptrons import ICNN, MLP, MonotoneMLP
from drumhead.approx.polynomials import (
    ChebyshevExpansion,
    Legendre,
    LegendreExpansion,
    MonomialExpansion,
    mono_to_legendre,
)
from drumhead.approx.random_fields import GRFBasis, KLBasis
from drumhead.approx.signals import CubicHermite, Fourier, PiecewiseConstant, PiecewiseLinear
from drumhead.approx.sparse_polynomials import SparseLegendre, sparse_legendre_weights
from drumhead.approx.transform import Transform

__all__ = [
    "ICNN",
    "MLP",
    "SIREN",
    "WIRE",
    "ChebyshevExpansion",
    "CubicHermite",
    "DeepONet",
    "FNO1d",
    "FNO2d",
    "Fourier",
    "FourierFeatureNet",
    "GRFBasis",
    "KLBasis",
    "Legendre",
    "LegendreExpansion",
    "MonomialExpansion",
    "MonotoneMLP",
    "Nodes",
    "PiecewiseConstant",
    "PiecewiseLinear",
    "SparseLegendre",
    "Transform",
    "mono_to_legendre",
    "sparse_legendre_weights",
]
