"""One eigenproblem, moved to the origin and scaled to area 1, and its solution on a given plan."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import coo_array

from drumhead.fem.assembly import Samples, element_matrices
from drumhead.fem.coefficients import Coefficients
from drumhead.fem.conditions import Boundary, with_conditions
from drumhead.fem.element import Rule
from drumhead.fem.errors import check_size
from drumhead.fem.estimate import estimate
from drumhead.fem.lanczos import lowest_eigenpairs
from drumhead.fem.mesh import Mesh
from drumhead.fem.modes import Modes
from drumhead.fem.outline import Outline
from drumhead.fem.pencil import Pencil
from drumhead.fem.plan import Plan
from drumhead.fem.space import Space
from drumhead.geometry import Domain
from drumhead.geometry.curve import Floats

_ITERATION_SHARE = 0.1  # of the tolerance, for the eigensolver


@dataclass(frozen=True, eq=False)
class Solution:
    values: Floats  # (k,) in the caller's units
    errors: Floats  # (k,) relative
    shares: Floats  # (elements, k): the part of each error that a finer plan can remove
    modes: Modes


@dataclass(frozen=True, eq=False)
class Problem:
    outline: Outline  # the caller's point x is (x - origin) / scale here
    origin: Floats
    scale: float
    coefficients: Coefficients

    @classmethod
    def pose(cls, domain: Domain, boundary: Boundary, coefficients: Coefficients) -> Self:
        outline = with_conditions(Outline.of(domain), boundary)
        controls = domain.boundary.controls.reshape(-1, 2)
        origin, scale = (controls.min(axis=0) + controls.max(axis=0)) / 2, float(np.sqrt(domain.area))
        return cls(outline.normalized(origin, scale), origin, scale, coefficients)

    def solve_on(self, plan: Plan, count: int, tol: float) -> Solution:
        mesh = plan.mesh
        check_size(len(mesh.triangles) * plan.order**2 / 2, count)
        space = Space(mesh, plan.order)
        rule = space.element.rule()
        samples = self._sample(mesh, rule)
        stiffness, mass = element_matrices(mesh, rule, samples)
        pencil = Pencil(space, stiffness, mass)
        zeros = _zero_count(mesh, samples)
        pairs = lowest_eigenpairs(
            pencil, max(count, zeros + 1), tol=_ITERATION_SHARE * tol, floor=spectrum_floor(mesh, samples)
        )
        values, modes = pairs.values, space.local(pairs.vectors)
        errors, shares = estimate(space, stiffness, mass, values, modes, plan.element_exponents)
        errors += pairs.errors

        own = slice(space.element.size)
        squares = np.ones(len(values))
        if samples is not None:
            # The estimate takes the integrals as exact, which they are not where a coefficient is rough.
            finer = space.element.rule(extra_points=3)
            other_stiffness, other_mass = element_matrices(mesh, finer, self._sample(mesh, finer))
            defects = _energies(stiffness - other_stiffness, modes) - values * _energies(
                mass - other_mass, modes
            )
            spread = np.abs(defects.sum(axis=0)) + 3 * np.linalg.norm(defects, axis=0)
            errors += spread
            shares += spread * np.abs(defects) / (np.abs(defects).sum(axis=0) + 1e-300)
            mass = element_matrices(mesh, rule)[1]
            squares = _energies(mass, modes).sum(axis=0)

        # A mode's sign is that of its integral against a weight that shares no symmetry with any shape.
        weight = np.exp(mesh.points @ [0.83, 0.57] / np.abs(mesh.points).max())[mesh.ascending]
        signs = np.copysign(1, np.tensordot(weight[:, None] @ mass[:, :3, own], modes, ([0, 2], [0, 1]))[0])
        modes = modes[..., :count] * (signs / np.sqrt(squares) / self.scale)[:count]
        values = np.where(np.arange(count) < zeros, 0.0, values[:count])
        relative = 1 / np.where(np.arange(count) < zeros, np.inf, np.abs(values))
        return Solution(
            values / self.scale**2,
            errors[:count] * relative,
            shares[:, :count] * relative,
            Modes(space, modes, self.origin, self.scale),
        )

    def _sample(self, mesh: Mesh, rule: Rule) -> Samples | None:
        if self.coefficients.plain:
            return None
        return self.coefficients.sample(self.origin + self.scale * mesh.positions(rule.points), self.scale)


def spectrum_floor(mesh: Mesh, samples: Samples | None) -> float:
    """A number below every eigenvalue, by a margin where a constant could be a mode."""
    lowest = 0.0 if samples is None else float((samples.V / samples.rho).min())
    if mesh.outline.fixed.all():
        return lowest
    speed = 1.0 if samples is None else float(samples.a.min() / samples.rho.max())
    return lowest - 3 * speed / np.abs(mesh.points).max() ** 2


def _zero_count(mesh: Mesh, samples: Samples | None) -> int:
    """A part with no fixed piece and no potential has a constant mode, of eigenvalue exactly 0."""
    if mesh.outline.fixed.all():
        return 0
    from scipy.sparse.csgraph import connected_components

    links = (mesh.triangles[:, :2].ravel(), mesh.triangles[:, 1:].ravel())
    count, parts = connected_components(coo_array((np.ones(len(links[0])), links), (len(mesh.points),) * 2))
    held = mesh.anchors[mesh.outline.fixed]
    if samples is not None:
        held = np.append(held, mesh.triangles[samples.V.any(axis=1), 0])
    return count - len(np.unique(parts[held]))


def _energies(matrices: Floats, modes: Floats) -> Floats:
    """(elements, modes) quadratic forms."""
    own = modes.shape[1]
    return np.einsum("efk,efk->ek", modes, matrices[:, :own, :own] @ modes)
