"""What quadrature misses of coefficients known only at its points, where no finer rule can check it."""

from functools import cache

import numpy as np
from numpy.polynomial import legendre

from drumhead.fem.assembly import Samples
from drumhead.geometry.curve import Floats
from drumhead.inference.forms import Forms

_SAFETY = 4.0  # along a straight jump, the points' errors can share a sign
_ROUGH = 0.5  # a Legendre series that shrinks less than this in two degrees is taken for that of a jump


def aliasing_error(forms: Forms, samples: Samples, values: Floats, vectors: Floats) -> Floats:
    """The absolute error of each value, given its vector as a row of unit mass."""
    a, V, rho = map(_unresolved, samples)
    modes, gradients, fluxes = (field.numpy() for field in forms.sample(vectors))
    masses = modes**2 * forms.weights.numpy()
    defects = a * (gradients * fluxes).sum(axis=0) + (V - values[:, None, None] * rho) * masses
    # Each point beside a jump stands for too much of its side or too little, as if by chance.
    return _SAFETY * np.sqrt((defects**2).sum(axis=(1, 2)))


def _unresolved(coefficient: Floats) -> Floats:
    """The terms of the last two degrees on each element, scaled to the degree at which quadrature fails."""
    count = round(coefficient.shape[1] ** 0.5)
    analysis, synthesis, degrees = _legendre_series(count)
    terms = (coefficient - coefficient[:, :1]) @ analysis
    last, before = degrees >= count - 2, (degrees >= max(count - 4, 1)) & (degrees < count - 2)
    decay = np.linalg.norm(terms[:, last], axis=1) / (np.linalg.norm(terms[:, before], axis=1) + 1e-300)
    # The rule is exact for about `count` more degrees, and `decay` is over two.
    return np.minimum(decay / _ROUGH, 1)[:, None] ** (count / 2) * (terms[:, last] @ synthesis[last])


@cache
def _legendre_series(count: int) -> tuple[Floats, Floats, Floats]:
    """To orthonormal terms and back, on the square that a triangle's rule collapses; and their degrees."""
    nodes, weights = legendre.leggauss(count)
    degrees = np.arange(count)
    line = legendre.legvander(nodes, count - 1) * np.sqrt(degrees + 0.5)
    square = np.kron(line, line)
    return square * np.kron(weights, weights)[:, None], square.T, np.maximum.outer(degrees, degrees).ravel()
