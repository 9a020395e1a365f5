"""A discretization, and its repair where the error estimate asks for one."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from drumhead.fem import corners
from drumhead.fem.assembly import Sampler
from drumhead.fem.errors import SolveError
from drumhead.fem.interfaces import bent, fitted
from drumhead.fem.mesh import Mesh
from drumhead.fem.meshing import refined, unmeshable
from drumhead.fem.outline import Outline
from drumhead.fem.quality import distorted, inverted
from drumhead.geometry.curve import Floats, Indices, Mask

MAX_ORDER = 12
_ATTEMPTS = 20
_AIM = 0.6  # of the tolerance, for the error that a plan should leave
_GAIN_PER_ORDER = 5.0
_GROSS = 30.0  # an excess in a layer that is better met by a smaller element than by more orders


@dataclass(frozen=True, eq=False)
class Plan:
    base: Mesh  # before the corners are graded
    size: float
    order: int
    layers: Indices  # for each vertex of the base
    exponents: Floats  # likewise
    sample: Sampler | None = None  # of coefficients that vary, whose jumps the mesh follows

    @cached_property
    def _graded(self) -> tuple[Mesh, Indices]:
        return corners.graded(self.base, self.layers)

    @cached_property
    def mesh(self) -> Mesh:
        return bent(self._graded[0], self.sample)

    @property
    def _vertex_exponents(self) -> Floats:
        """(elements, 3); infinite where there is no singularity, as at every vertex of a layer."""
        added = np.full(len(self.mesh.points) - len(self.exponents), np.inf)
        return np.append(self.exponents, added)[self.mesh.triangles]

    @property
    def element_exponents(self) -> Floats:
        """The strongest singularity that each element touches."""
        return self._vertex_exponents.min(axis=1)

    def repaired(self, shares: Floats, too_coarse: Mask) -> "Plan":
        """A finer plan, from (elements, modes) errors in units of the tolerance.

        Singular corners get more layers, the layers a higher order, and other elements a smaller size.
        """
        mesh, parents = self._graded
        excess = excess_over_fair_share(shares)
        strongest = self._vertex_exponents == self.element_exponents[:, None]
        blamed = np.zeros(len(mesh.points))
        np.maximum.at(blamed, mesh.triangles, excess[:, None] * strongest)
        layers = self.layers + corners.layers_to_gain(blamed[: len(self.layers)], self.exponents)
        if layers.max() > corners.MAX_LAYERS:
            raise SolveError("a corner is too singular for this tolerance in double precision; raise tol")

        in_layers = np.arange(len(parents)) >= len(self.base.triangles)
        in_all_layers = shares[in_layers].sum(axis=0).max()
        steps = int(in_all_layers > _AIM / 2) + int(in_all_layers > _AIM * _GAIN_PER_ORDER)
        order = min(self.order + steps, MAX_ORDER)
        remaining = excess / _GAIN_PER_ORDER ** (order - self.order)
        at_tips = self.layers[self.base.triangles[parents]].any(axis=1) & ~in_layers
        too_large = too_coarse | ~at_tips & (remaining > np.where(in_layers & (order < MAX_ORDER), _GROSS, 1))
        plan = replace(self, order=order, layers=layers)
        return plan._refined(parents[too_large]) if too_large.any() else plan

    def sound(self) -> "Plan":
        """The plan, refined wherever cutting layers out of a curved element has distorted it."""
        plan = self
        for _ in range(_ATTEMPTS):
            if not len(plan.base.outline.curved) or not plan.layers.any():
                return plan
            mesh, parents = plan._graded
            faults = np.union1d(distorted(mesh), np.flatnonzero(inverted(mesh)))
            if not len(faults):
                return plan
            plan = plan._refined(parents[faults])
        raise unmeshable(plan.base.outline)

    def _refined(self, elements: Indices) -> "Plan":
        base = fitted(refined(self.base, elements, self.size), self.sample)
        layers = np.zeros(len(base.points), dtype=np.intp)
        same = np.searchsorted(_progress(base.outline), _progress(self.base.outline))
        layers[base.anchors[same]] = self.layers[self.base.anchors]
        return replace(self, base=base, layers=layers, exponents=corners.exponents(base))


def excess_over_fair_share(errors: Floats) -> Floats:
    """By what factor each row must fall, when the largest errors are capped so each column meets the aim."""
    ascending = np.sort(errors, axis=0)
    below = np.cumsum(ascending, axis=0) - ascending
    caps = ((_AIM - below) / np.arange(len(errors), 0, -1)[:, None]).max(axis=0)
    return (errors / caps).max(axis=1)


def _progress(outline: Outline) -> Floats:
    """An ascending key for the start of each piece, which cutting does not change."""
    return outline.segments + outline.spans[:, 0]
