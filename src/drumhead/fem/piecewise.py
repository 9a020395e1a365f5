"""Evaluating many points of piecewise polynomials: one table of monomials, one product an element."""

from functools import cache

import numpy as np

from drumhead.fem import basis
from drumhead.geometry.curve import Floats, Indices

CHUNK = 4096  # points at a time, so that their monomials stay in the cache


@cache
def monomial_fit(degree: int) -> tuple[Floats, Floats]:
    """(n, 2) reference points, and the (n, monomials) matrix from a polynomial's values there to its terms."""
    points, _ = basis.quadrature(degree + 2)
    return points, np.linalg.pinv(_monomials(points.T, degree), rtol=0)


def evaluate(terms: Floats, degree: int, elements: Indices, reference: Floats) -> Floats:
    """(polynomials, n) values from (elements, polynomials, monomials) terms, at (2, n) reference points.

    The points' `elements` must ascend.
    """
    monomials = _monomials(reference, degree)
    values = np.empty((terms.shape[1], len(elements)))
    bounds = [0, *(np.flatnonzero(elements[1:] != elements[:-1]) + 1).tolist(), len(elements)]
    for start, stop in zip(bounds, bounds[1:], strict=False):
        np.matmul(terms[elements[start]], monomials[:, start:stop], out=values[:, start:stop])
    return values


def _monomials(reference: Floats, degree: int) -> Floats:
    x, y = 2 * reference - 2 / 3  # about the centroid, where high powers cancel least
    table = np.empty(((degree + 1) * (degree + 2) // 2, len(x)))
    table[0] = 1
    for power in range(1, degree + 1):
        first = power * (power + 1) // 2
        np.multiply(table[first - power : first], x, out=table[first : first + power])
        np.multiply(table[first - 1], y, out=table[first + power])
    return table
