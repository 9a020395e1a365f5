"""Choosing a discretization: a first guess from the geometry, then repairs where the estimate asks."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from drumhead.fem import corners
from drumhead.fem.errors import SolveError, check_size
from drumhead.fem.mesh import Mesh
from drumhead.fem.meshing import fill, refined
from drumhead.fem.outline import Outline
from drumhead.geometry.curve import Floats, Indices

MAX_ORDER = 12
_MAX_LAYERS = 17  # the tip is then 1e-12 of its element, and coordinates have no digits for more
_AIM = 0.6  # of the tolerance, for the error that a repair leaves
_GAIN_PER_ORDER = 5.0
# Fitted so that most random polygons and Bezier shapes need no repair, and little is wasted on them.
_RESOLUTION = 2.0
_CORNER_ERROR = 20.0
_EXTRA = 2


@dataclass(frozen=True, eq=False)
class Plan:
    base: Mesh  # before the corners are graded
    size: float
    order: int
    layers: Indices  # for each vertex of the base
    exponents: Floats  # likewise

    @cached_property
    def _graded(self) -> tuple[Mesh, Indices]:
        return corners.graded(self.base, self.layers)

    @property
    def mesh(self) -> Mesh:
        return self._graded[0]

    @property
    def element_exponents(self) -> Floats:
        """The strongest singularity that each element touches; infinite if there is none."""
        exponents = np.full(len(self.mesh.points), np.inf)
        exponents[: len(self.exponents)] = self.exponents
        return exponents[self.mesh.triangles].min(axis=1)

    def repaired(self, shares: Floats) -> "Plan":
        """A finer plan, from (elements, modes) errors in units of the tolerance.

        Tips of corners get more layers, the layers a higher order, and all other elements a smaller size.
        """
        mesh, parents = self._graded
        excess = (shares / _fair_share(shares, _AIM)).max(axis=1)
        at_vertices = np.zeros(len(mesh.points))
        np.maximum.at(at_vertices, mesh.triangles, excess[:, None])
        layers = self.layers + _layers_to_gain(at_vertices[: len(self.layers)], self.exponents)
        if layers.max() > _MAX_LAYERS:
            raise SolveError("a corner is too singular for this tolerance in double precision; raise tol")

        in_rings = np.arange(len(parents)) >= len(self.base.triangles)
        ring_error = max(shares[in_rings].sum(axis=0).max() / (_AIM / 2), 1)
        order = min(
            self.order + min(int(np.ceil(np.log(ring_error) / np.log(_GAIN_PER_ORDER))), 2), MAX_ORDER
        )
        graded = self.layers[self.base.triangles].any(axis=1)[parents]
        too_large = excess > _GAIN_PER_ORDER ** (order - self.order)
        too_large &= np.where(in_rings, self.order == MAX_ORDER, ~graded) | (self.element_exponents > 1) & (
            excess > 30
        )
        if not too_large.any():
            return Plan(self.base, self.size, order, layers, self.exponents)
        base = refined(self.base, parents[too_large], self.size)
        carried = np.zeros(len(base.points), dtype=np.intp)
        same = np.searchsorted(_progress(base.outline), _progress(self.base.outline))
        carried[base.anchors[same]] = layers[self.base.anchors]
        return Plan(base, self.size, order, carried, corners.exponents(base))


def first_plan(outline: Outline, count: int, tol: float) -> Plan:
    """A plan that usually meets `tol` for `count` values on an outline of area 1."""
    lengths = np.hypot(*outline.chords.T)
    # Weyl's law with its boundary term gives the wavenumbers of the first and last modes.
    rim = max(np.sum(np.where(outline.fixed, lengths, -lengths)), 0)
    wavenumbers = (rim + np.sqrt(rim**2 + 16 * np.pi * np.array([1, count + 2]))) / 2

    # High orders suit smooth modes, but every vertex of a detailed outline forces elements that then cost more.
    digits = -np.log10(tol)
    orders = np.arange(int(digits / 2 + 1.9), min(int(digits + _EXTRA + 0.5) + count // 100, MAX_ORDER) + 1)
    sizes = _RESOLUTION * orders * tol ** (0.5 / orders) / wavenumbers[1]
    elements = 3.5 / sizes**2 + 3 * max(len(outline) - 20, 0)
    best = np.argmin(elements * orders**2) if len(outline) > 20 else -1
    order, size = int(orders[best]), float(min(sizes[best], 0.6))
    check_size(elements[best] * order**2 / 2, count)

    base = fill(outline.resolved(size), size)
    exponents = corners.exponents(base)
    singular = np.flatnonzero(np.isfinite(exponents))
    reach = np.zeros(len(base.points))
    np.maximum.at(reach, base.triangles, np.sqrt(np.abs(base.determinants))[:, None])
    alphas, reach = exponents[singular, None], reach[singular, None]
    errors = (reach * wavenumbers / order**2) ** (2 * alphas) / wavenumbers**2
    errors = (_CORNER_ERROR * np.sin(np.pi * alphas) ** 2 * errors / tol).max(axis=1, keepdims=True)
    layers = np.zeros(len(base.points), dtype=np.intp)
    if len(singular):
        layers[singular] = _layers_to_gain((errors / _fair_share(errors, _AIM))[:, 0], alphas[:, 0])
    return Plan(base, size, order, np.minimum(layers, _MAX_LAYERS), exponents)


def _fair_share(errors: Floats, budget: float) -> Floats:
    """For each column, the cap on its entries that brings their sum down to the budget."""
    ascending = np.sort(errors, axis=0)
    below = np.cumsum(ascending, axis=0) - ascending
    return ((budget - below) / np.arange(len(errors), 0, -1)[:, None]).max(axis=0)


def _layers_to_gain(factors: Floats, exponents: Floats) -> Indices:
    """Each layer divides a tip's error by RATIO^(-2 alpha)."""
    return np.ceil(np.log(np.maximum(factors, 1)) / (-2 * exponents * np.log(corners.RATIO))).astype(np.intp)


def _progress(outline: Outline) -> Floats:
    """An ascending key for the start of each piece, which cutting does not change."""
    return outline.segments + outline.spans[:, 0]
