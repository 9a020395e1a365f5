"""Evaluating many points of piecewise polynomials: one table of monomials, one product an element."""

from functools import cache
from itertools import pairwise
from typing import Literal

import numpy as np

from drumhead.fem import basis
from drumhead.geometry.curve import Floats, Indices


@cache
def monomial_fit(degree: int) -> tuple[Floats, Floats]:
    """(n, 2) reference points, and the (n, monomials) matrix from values there to a polynomial's terms."""
    points, _ = basis.quadrature(degree + 2)
    return points, np.linalg.pinv(_monomials(points.T, degree), rtol=0).astype(float)


def evaluate(
    terms: Floats, degree: int, elements: Indices, reference: Floats, *, order: Literal["C", "F"]
) -> Floats:
    """(polynomials, n) values from (elements, polynomials, monomials) terms, at (2, n) reference points.

    The points' `elements` must ascend. `order` is the memory layout of the result.
    """
    monomials = _monomials(reference, degree)
    values = np.empty((terms.shape[1], len(elements)), order=order)
    bounds = [0, *(np.flatnonzero(elements[1:] != elements[:-1]) + 1).tolist(), len(elements)]
    for start, stop in pairwise(bounds):
        np.matmul(terms[elements[start]], monomials[:, start:stop], out=values[:, start:stop])
    return values


def _monomials(reference: Floats, degree: int) -> Floats:
    x, y = 2 * reference - 2 / 3  # about the centroid, where high powers cancel least
    table = np.empty(((degree + 1) * (degree + 2) // 2, len(x)))
    table[0] = 1
    rows = list(table)  # one at a time: NumPy copies through a buffer to broadcast over rows this short
    for power in range(1, degree + 1):
        first = power * (power + 1) // 2
        for row in range(first, first + power):
            np.multiply(rows[row - power], x, out=rows[row])
        np.multiply(rows[first - 1], y, out=rows[first + power])
    return table
