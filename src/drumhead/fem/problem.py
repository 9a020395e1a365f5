"""One eigenproblem, moved to the origin and scaled to area 1, and its solution on a given plan."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from drumhead.fem.assembly import Samples, element_matrices, energies
from drumhead.fem.coefficients import Coefficients
from drumhead.fem.conditions import Boundary, with_conditions
from drumhead.fem.errors import check_size
from drumhead.fem.estimate import discretization_error, rounding_error
from drumhead.fem.lanczos import lowest_eigenpairs
from drumhead.fem.mesh import Mesh
from drumhead.fem.modes import Modes
from drumhead.fem.outline import Outline
from drumhead.fem.pencil import Pencil
from drumhead.fem.plan import Plan
from drumhead.fem.roughness import quadrature_error
from drumhead.fem.space import Space
from drumhead.geometry import Domain
from drumhead.geometry.curve import Floats

_ITERATION_SHARE = 0.1  # of the tolerance, for the eigensolver


@dataclass(frozen=True, eq=False)
class Solution:
    values: Floats  # (k,) in the caller's units
    errors: Floats  # (k,) relative
    shares: Floats  # (elements, k): where each error lies
    rounding: Floats  # (k,) the part of each error that no plan can remove
    waves: Floats  # (elements,) size times the largest wavenumber that the coefficients allow there
    modes: Modes


@dataclass(frozen=True, eq=False)
class Problem:
    outline: Outline
    coefficients: Coefficients

    @classmethod
    def pose(cls, domain: Domain, boundary: Boundary, coefficients: Coefficients) -> Self:
        return cls(with_conditions(Outline.of(domain), boundary).normalized(domain.area), coefficients)

    def solve_on(self, plan: Plan, count: int, tol: float) -> Solution:
        mesh, scale = plan.mesh, self.outline.scale
        check_size(len(mesh.triangles) * plan.order**2 / 2, count)
        space = Space(mesh, plan.order)
        rule = space.element.rule()
        samples = None if self.coefficients.plain else self.sample(mesh.positions(rule.points))
        stiffness, mass = element_matrices(mesh, rule, samples)
        pencil = Pencil(space, stiffness, mass)
        zeros = _zero_count(mesh, samples)
        pairs = lowest_eigenpairs(
            pencil, max(count, zeros + 1), tol=_ITERATION_SHARE * tol, floor=spectrum_floor(mesh, samples)
        )
        values, modes = pairs.values, space.local(pairs.vectors)
        floors = np.zeros(len(modes)) if samples is None else (samples.V / samples.rho).min(axis=1)
        errors, shares = discretization_error(
            space, stiffness, mass, values, modes, plan.element_exponents, floors
        )
        rounding = rounding_error(stiffness, values, modes)
        errors += 2 * pairs.errors + rounding
        norms, waves = np.ones(len(values)), np.zeros(len(modes))
        if samples is not None:
            spread, places = quadrature_error(space, self.sample, stiffness, mass, values, modes)
            errors, shares = errors + spread, shares + places
            squared = ((values[count - 1] * samples.rho - samples.V) / samples.a).max(axis=1)
            waves = np.sqrt(np.maximum(squared, 0) * np.abs(mesh.determinants))
            mass = element_matrices(mesh, rule)[1]
            norms = np.sqrt(energies(mass, modes).sum(axis=0))

        modes = modes[..., :count] * (_signs(mesh, mass, modes) / norms / scale)[:count]
        values[:zeros] = 0
        relative = np.divide(
            1, np.abs(values), out=np.zeros(len(values)), where=np.arange(len(values)) >= zeros
        )
        return Solution(
            values[:count] / scale**2,
            (errors * relative)[:count],
            (shares * relative)[:, :count],
            (rounding * relative)[:count],
            waves,
            Modes(space, modes),
        )

    def sample(self, points: Floats) -> Samples:
        return self.coefficients.sample(self.outline.to_caller(points), self.outline.scale)


def spectrum_floor(mesh: Mesh, samples: Samples | None) -> float:
    """A number below every eigenvalue, by a margin where a constant could be a mode."""
    lowest = 0.0 if samples is None else float((samples.V / samples.rho).min())
    if mesh.outline.fixed.all():
        return lowest
    speed = 1.0 if samples is None else float(np.median(samples.a / samples.rho))
    return lowest - speed * max(3 / np.abs(mesh.points).max() ** 2, 1e-3)


def _zero_count(mesh: Mesh, samples: Samples | None) -> int:
    """A part with no fixed piece and no potential has a constant mode, of eigenvalue exactly 0."""
    if mesh.outline.fixed.all():
        return 0
    links = (mesh.triangles[:, :2].ravel(), mesh.triangles[:, 1:].ravel())
    count, parts = connected_components(coo_array((np.ones(len(links[0])), links), (len(mesh.points),) * 2))
    held = mesh.anchors[mesh.outline.fixed]
    if samples is not None:
        held = np.append(held, mesh.triangles[samples.V.any(axis=1), 0])
    return count - len(np.unique(parts[held]))


def sign_weight(points: Floats) -> Floats:
    """Modes have a positive integral against this weight, which shares no symmetry with any shape.

    The (n, 2) points span the domain, about the center of its bounding box.
    """
    return np.exp(points @ [0.83, 0.57] / np.abs(points).max())


def _signs(mesh: Mesh, mass: Floats, modes: Floats) -> Floats:
    weight = sign_weight(mesh.points)[mesh.ascending]
    loads = weight[:, None] @ mass[:, :3, : modes.shape[1]]
    return np.copysign(1, loads.ravel() @ modes.reshape(-1, modes.shape[2]))
