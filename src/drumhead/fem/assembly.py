"""Element matrices of -div(a grad u) + V u = lambda rho u."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from drumhead.fem.element import Rule
from drumhead.fem.mesh import Mesh
from drumhead.geometry.curve import Floats


class Samples(NamedTuple):
    """The coefficients at each element's quadrature points, as (elements, q)."""

    a: Floats
    V: Floats
    rho: Floats


Sampler = Callable[[Floats], Samples]  # takes (..., 2) points of the mesh


def element_matrices(mesh: Mesh, rule: Rule, samples: Samples | None = None) -> tuple[Floats, Floats]:
    """Stiffness and mass, (elements, functions, functions); of the plain Laplacian without `samples`.

    Each is one matrix product of the elements' geometry with the rule's tables.
    """
    if samples is None:
        metric, volume = _metric(mesh.frames.transpose(1, 0, 2)[..., None])
        stiffness, mass = metric[..., 0] @ rule.stiffness, volume * rule.mass
        if len(curved := mesh.bulges[0]):
            metric, volume = _metric(mesh.curved_frames(rule.points))
            stiffness[curved] = metric.reshape(len(curved), -1) @ rule.pointwise_stiffness
            mass[curved] = volume @ rule.pointwise_mass
    else:
        metric, volume = _metric(pointwise_frames(mesh, rule.points))
        stiffness = (samples.a[:, None] * metric).reshape(len(metric), -1) @ rule.pointwise_stiffness
        stiffness += (samples.V * volume) @ rule.pointwise_mass
        mass = (samples.rho * volume) @ rule.pointwise_mass
    shape = (len(mesh.triangles), len(rule.values), len(rule.values))
    return stiffness.reshape(shape), mass.reshape(shape)


def energies(matrices: Floats, modes: Floats) -> Floats:
    """(elements, modes) quadratic forms of element matrices, on modes in local form."""
    own = modes.shape[1]
    return np.einsum("efk,efk->ek", modes, matrices[:, :own, :own] @ modes)


def pointwise_frames(mesh: Mesh, reference: Floats) -> Floats:
    """(2, elements, 2, n) derivatives of every element's map, by reference axis and then by coordinate."""
    frames = mesh.frames.transpose(1, 0, 2)[..., None].repeat(len(reference), axis=3)
    frames[:, mesh.bulges[0]] = mesh.curved_frames(reference)
    return frames


def _metric(frames: Floats) -> tuple[Floats, Floats]:
    """The entries xx, xy, yy of |J| (J'J)^-1, as (elements, 3, q), and |J|, as (elements, q)."""
    (ax, ay), (bx, by) = frames.transpose(0, 2, 1, 3)
    volume = np.abs(ax * by - ay * bx)
    entries = np.stack([bx * bx + by * by, -(ax * bx + ay * by), ax * ax + ay * ay], axis=1)
    return entries / volume[:, None], volume
