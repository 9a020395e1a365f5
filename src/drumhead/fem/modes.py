"""Finite element modes as functions of the caller's coordinates."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from drumhead.fem import piecewise
from drumhead.fem.element import Element
from drumhead.fem.locate import locate
from drumhead.fem.space import Space
from drumhead.geometry.curve import Floats


@dataclass(frozen=True, eq=False)
class Modes:
    space: Space
    coefficients: Floats  # (elements, functions, k)

    @property
    def origin(self) -> Floats:
        return self.space.mesh.outline.origin

    @property
    def scale(self) -> float:
        """A point x of the mesh is the caller's origin + scale * x."""
        return self.space.mesh.outline.scale

    def __call__(self, points: Floats) -> Floats:
        """(k, n) values at (n, 2) points; zero outside the mesh."""
        count, element = self.coefficients.shape[2], self.space.element
        values = np.zeros((len(points), count))  # a row a point, which scatters four times faster
        if len(points):
            terms = self.coefficients.mT @ _terms(element)
            # Rows of x and of y: NumPy broadcasts slowly over an axis of length two.
            local = np.subtract(points.T, self.origin[:, None], order="C")
            local /= self.scale
            for indices, elements, reference in locate(self.space.mesh, local.T):
                values[indices] = piecewise.evaluate(terms, element.order, elements, reference, order="F").T
        return values.T


@cache
def _terms(element: Element) -> Floats:
    points, fit = piecewise.monomial_fit(element.order)
    return element.functions(points)[: element.size] @ fit
