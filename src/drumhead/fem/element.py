"""The reference element of one order, with its integrals tabulated once."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from drumhead.fem import basis
from drumhead.geometry.curve import Floats

EXTRA_ORDERS = 2  # one would miss an error that is even where the added functions are odd


@dataclass(frozen=True)
class Element:
    """The functions of one order, then the extra ones that only test the residual.

    They come as: vertices, sides (together the skeleton), bubbles, extra bubbles, extra sides.
    """

    order: int

    @property
    def skeleton(self) -> int:
        return 3 * self.order

    @property
    def size(self) -> int:
        """The number of functions that make up a solution."""
        return (self.order + 1) * (self.order + 2) // 2

    def functions(self, points: NDArray) -> NDArray:
        """(functions, n) values at (n, 2) reference points, the extra functions included."""
        sides = basis.side_functions(points, self.order + EXTRA_ORDERS)
        bubbles = basis.bubble_functions(points, self.order + EXTRA_ORDERS)
        own = self.skeleton - 3
        return np.concatenate([basis.vertex_functions(points), sides[:own], bubbles, sides[own:]])

    def rule(self, *, finer: int = 0, to_sides: bool = False) -> "Rule":
        """A quadrature that is exact on straight elements, with `finer` more points along each axis."""
        return _rule(self, finer, to_sides)


@dataclass(frozen=True, eq=False)
class Rule:
    """An element's functions at quadrature points, and their products as rows of flattened matrices."""

    points: Floats  # (q, 2)
    weights: Floats  # (q,)
    values: Floats  # (functions, q)
    gradients: Floats  # (2, functions, q)

    @cached_property
    def mass(self) -> Floats:
        """(functions^2,)"""
        return ((self.values * self.weights) @ self.values.T).ravel()

    @cached_property
    def stiffness(self) -> Floats:
        """(3, functions^2): the terms xx, xy + yx and yy."""
        (xx, xy), (yx, yy) = (self.gradients * self.weights)[:, None] @ self.gradients.mT
        return np.stack([xx, xy + yx, yy]).reshape(3, -1)

    @cached_property
    def pointwise_mass(self) -> Floats:
        """(q, functions^2): `mass` before its sum over the points."""
        return self._products(self.values, self.values)

    @cached_property
    def pointwise_stiffness(self) -> Floats:
        """(3 q, functions^2): `stiffness` before its sum over the points."""
        x, y = self.gradients
        mixed = self._products(x, y) + self._products(y, x)
        return np.concatenate([self._products(x, x), mixed, self._products(y, y)])

    def _products(self, left: Floats, right: Floats) -> Floats:
        left, right = np.ascontiguousarray((left * self.weights).T), np.ascontiguousarray(right.T)
        return (left[:, :, None] * right[:, None]).reshape(len(self.weights), -1)


@lru_cache(maxsize=12)
def _rule(element: Element, finer: int, to_sides: bool) -> Rule:
    points, weights = basis.quadrature(element.order + EXTRA_ORDERS + finer, to_sides=to_sides)
    return Rule(points, weights, element.functions(points), basis.gradients(element.functions, points))
