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
    space: Space  # on a mesh whose point x is the caller's origin + scale * x
    coefficients: Floats  # (elements, functions, k)
    origin: Floats
    scale: float

    def __call__(self, points: Floats) -> Floats:
        """(k, n) values at (n, 2) points; zero outside the mesh."""
        values = np.zeros((self.coefficients.shape[2], len(points)))
        if not len(points):
            return values
        element = self.space.element
        terms = self.coefficients.mT @ _terms(element)
        for indices, elements, reference in locate(self.space.mesh, (points - self.origin) / self.scale):
            found = piecewise.evaluate(terms, element.order, elements, reference)
            for row, entries in zip(values, found, strict=True):  # faster than one two-dimensional scatter
                row[indices] = entries
        return values


@cache
def _terms(element: Element) -> Floats:
    points, fit = piecewise.monomial_fit(element.order)
    return element.functions(points)[: element.size] @ fit
