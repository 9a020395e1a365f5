"""Hierarchical shape functions and quadrature on the triangle (0, 0), (1, 0), (0, 1).

Raising the order only adds functions, so the next orders serve to estimate the error.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.polynomial import legendre
from numpy.typing import NDArray

from drumhead.geometry.curve import Floats

# Each side runs from its lower vertex to its higher one. Elements list their vertices in ascending order, so
# neighbors agree on the direction of a shared side and no function needs a sign.
SIDES = np.array([[0, 1], [0, 2], [1, 2]])

ShapeFunctions = Callable[[NDArray], NDArray]


def vertex_functions(points: NDArray) -> NDArray:
    """The barycentric coordinates (3, n) of (n, 2) points."""
    x, y = points.T
    return np.stack([1 - x - y, x, y])


def side_functions(points: NDArray, order: int) -> NDArray:
    """(3 (order - 1), n) functions of degree 2 to `order`, by degree and then by side."""
    low, high = vertex_functions(points)[SIDES.T]
    kernels = _jacobi(order - 1, 1, 1, high - low, high + low)
    return (4 * low * high * kernels).reshape(-1, len(points))


def bubble_functions(points: NDArray, order: int) -> NDArray:
    """L2-orthogonal functions of degree 3 to `order` that vanish on every side, by degree."""
    first, second, third = vertex_functions(points)
    count = order - 2
    along = 27 * first * second * third * _jacobi(count, 2, 2, second - first, second + first)
    across = [_jacobi(count - i, 2 * i + 5, 2, 2 * third - 1, 1.0) for i in range(count)]
    products = [along[i] * across[i][degree - i] for degree in range(count) for i in range(degree + 1)]
    return np.reshape(products, (-1, len(points)))


def gradients(functions: ShapeFunctions, points: Floats) -> Floats:
    """(2, functions, n) derivatives. A complex step is exact for polynomials, and needs no second formula."""
    step = 1e-30
    return np.stack([functions(points + 1j * step * direction).imag / step for direction in np.eye(2)])


@cache
def quadrature(count: int, *, to_sides: bool = False) -> tuple[Floats, Floats]:
    """count^2 points and their weights: the collapsed Gauss rule, exact to degree 2 count - 2.

    `to_sides` gives up two degrees to put the outermost points just inside the sides.
    """
    nodes, weights = legendre.leggauss(count)
    if to_sides:
        at_end = legendre.legvander(1 - 2e-4, count)[0]
        nodes = legendre.legroots([0] * (count - 2) + [-at_end[-1], 0, at_end[-3]])
        weights = np.linalg.solve(legendre.legvander(nodes, count - 1).T, 2 * np.eye(count)[0])
    nodes, weights = (nodes + 1) / 2, weights / 2
    points = np.stack([np.outer(1 - nodes, nodes).ravel(), np.repeat(nodes, count)], axis=1)
    return points, np.outer(weights * (1 - nodes), weights).ravel()


def _jacobi(count: int, a: int, b: int, x: NDArray, scale: NDArray | float) -> NDArray:
    """scale^n P_n^(a, b)(x / scale) for n below `count`, stacked along a new first axis."""
    terms = [np.ones_like(x), ((a + b + 2) * x + (a - b) * scale) / 2]
    for n in range(2, count):
        c = 2 * n + a + b
        rising = (c - 1) * (c * (c - 2) * x + (a * a - b * b) * scale) * terms[-1]
        falling = 2 * (n + a - 1) * (n + b - 1) * c * scale**2 * terms[-2]
        terms.append((rising - falling) / (2 * n * (n + a + b) * (c - 2)))
    return np.stack(terms)[: max(count, 0)]
