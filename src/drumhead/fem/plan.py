"""A discretization, and its repair where the error estimate asks for one."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from drumhead.fem import corners
from drumhead.fem.errors import SolveError
from drumhead.fem.mesh import Mesh
from drumhead.fem.meshing import refined
from drumhead.fem.outline import Outline
from drumhead.geometry.curve import Floats, Indices, Mask

MAX_ORDER = 12
_AIM = 0.6  # of the tolerance, for the error that a plan should leave
_GAIN_PER_ORDER = 5.0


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

    def repaired(self, shares: Floats, too_coarse: Mask) -> "Plan":
        """A finer plan, from (elements, modes) errors in units of the tolerance.

        Singular corners get more layers, the layers a higher order, and other elements a smaller size.
        """
        mesh, parents = self._graded
        excess = excess_over_fair_share(shares)
        # An element's error is put down to its strongest corner, unless that is weak and the error gross.
        strongest = self.element_exponents
        blamed = np.zeros(len(mesh.points))
        exponents = np.append(self.exponents, np.full(len(blamed) - len(self.exponents), np.inf))
        np.maximum.at(
            blamed, mesh.triangles, excess[:, None] * (exponents[mesh.triangles] <= strongest[:, None])
        )
        layers = self.layers + corners.layers_to_gain(blamed[: len(self.layers)], self.exponents)
        if layers.max() > corners.MAX_LAYERS:
            raise SolveError("a corner is too singular for this tolerance in double precision; raise tol")

        in_layers = np.arange(len(parents)) >= len(self.base.triangles)
        needed = max(shares[in_layers].sum(axis=0).max() / (_AIM / 2), 1)
        order = min(self.order + min(int(np.ceil(np.log(needed) / np.log(_GAIN_PER_ORDER))), 2), MAX_ORDER)
        remaining = excess / _GAIN_PER_ORDER ** (order - self.order)
        at_tips = self.layers[self.base.triangles[parents]].any(axis=1) & ~in_layers
        too_large = too_coarse | ~at_tips & (remaining > np.where(in_layers & (order < MAX_ORDER), 30, 1))
        if not too_large.any():
            return Plan(self.base, self.size, order, layers, self.exponents)

        base = refined(self.base, parents[too_large], self.size)
        carried = np.zeros(len(base.points), dtype=np.intp)
        same = np.searchsorted(_progress(base.outline), _progress(self.base.outline))
        carried[base.anchors[same]] = layers[self.base.anchors]
        return Plan(base, self.size, order, carried, corners.exponents(base))


def excess_over_fair_share(errors: Floats) -> Floats:
    """By what factor each row must fall, when the largest errors are capped so each column meets the aim."""
    ascending = np.sort(errors, axis=0)
    below = np.cumsum(ascending, axis=0) - ascending
    caps = ((_AIM - below) / np.arange(len(errors), 0, -1)[:, None]).max(axis=0)
    return (errors / caps).max(axis=1)


def _progress(outline: Outline) -> Floats:
    """An ascending key for the start of each piece, which cutting does not change."""
    return outline.segments + outline.spans[:, 0]
