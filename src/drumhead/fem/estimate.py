"""A hierarchical error estimate: how much the next two orders would lower each eigenvalue."""

import numpy as np

from drumhead.fem.element import EXTRA_ORDERS, Element
from drumhead.fem.space import Space, summation
from drumhead.geometry.curve import Floats

# Edges are corrected one at a time and only by two orders, which finds most of the error but not all.
_SAFETY = 2.1
_SLIVER = 30.0  # length over width
_CHUNK = 512  # elements at a time, so that temporaries stay in the cache


def discretization_error(
    space: Space,
    stiffness: Floats,
    mass: Floats,
    values: Floats,
    modes: Floats,
    exponents: Floats,
    floors: Floats,
) -> tuple[Floats, Floats]:
    """The absolute error of each value, and where it lies, as (elements, values).

    Takes the full element matrices and the modes in local form; and for each element its lowest corner
    exponent and the least V / rho on it.
    """
    element, mesh, count = space.element, space.mesh, len(values)
    # At a corner the error falls only as (order + 2)^(-4 alpha), so two more orders find a known part of it.
    factors = _SAFETY / (1 - ((element.order + 2) / (element.order + 2 + EXTRA_ORDERS)) ** (4 * exponents))
    # In a sliver, as in a hairline neck, the error lies at the scale of the width, unseen by two orders.
    factors *= np.maximum((mesh.frames**2).sum(axis=(1, 2)) / np.abs(mesh.determinants) / _SLIVER, 1)
    shifts = np.minimum(floors, values[0])
    lowering, shares = np.zeros((count, count)), np.empty((len(modes), count))
    on_sides = np.empty((len(modes), 3 * EXTRA_ORDERS, count))
    energies = np.empty(on_sides.shape[:2])
    for first in range(0, len(modes), _CHUNK):
        part = slice(first, first + _CHUNK)
        inside, on_sides[part], energies[part] = _eliminate_bubbles(
            element, stiffness[part], mass[part], values, modes[part], shifts[part]
        )
        inside *= np.sqrt(factors[part, None, None])
        lowering += inside.reshape(-1, count).T @ inside.reshape(-1, count)
        shares[part] = np.einsum("efk,efk->ek", inside, inside)

    numbers = (EXTRA_ORDERS * mesh.sides[:, None] + np.arange(EXTRA_ORDERS)[:, None]).reshape(len(modes), -1)
    gather = summation(numbers, space.free_edges[numbers // EXTRA_ORDERS], EXTRA_ORDERS * mesh.edge_count)
    amplitudes = (
        gather @ on_sides.reshape(-1, count) / np.bincount(numbers.ravel(), energies.ravel())[:, None]
    )
    energies *= factors[:, None]
    lowering += amplitudes.T @ (np.bincount(numbers.ravel(), energies.ravel())[:, None] * amplitudes)
    shares += (energies[:, None] @ (amplitudes**2).take(numbers, axis=0, out=on_sides, mode="clip"))[:, 0]
    # Close values can swap places, so their corrections act together, as a matrix.
    return np.abs(values - np.linalg.eigvalsh(np.diag(values) - lowering)), shares


def rounding_error(stiffness: Floats, values: Floats, modes: Floats) -> Floats:
    """What double precision leaves in each value, absolute. No refinement lowers it."""
    diagonal = np.abs(stiffness.diagonal(axis1=1, axis2=2)[:, : modes.shape[1]])
    return np.finfo(float).eps * (np.einsum("ef,efk,efk->k", diagonal, modes, modes) + 100 * np.abs(values))


def _eliminate_bubbles(
    element: Element, stiffness: Floats, mass: Floats, values: Floats, modes: Floats, shifts: Floats
) -> tuple[Floats, Floats, Floats]:
    """The bubbles' correction in an orthonormal basis, and the residuals and energies left on the sides."""
    own, inner = element.size, slice(element.skeleton, None)
    residuals = stiffness[:, own:, :own] @ modes - mass[:, own:, :own] @ modes * values
    energy = stiffness[:, inner, inner]
    if shifts.any():
        energy = energy - shifts[:, None, None] * mass[:, inner, inner]
    # The solution's own bubbles have no residual, so only the last rows of the factor matter.
    factor = np.linalg.cholesky(energy)[:, own - element.skeleton :, own - element.skeleton :]
    bubbles, sides = slice(-3 * EXTRA_ORDERS), slice(-3 * EXTRA_ORDERS, None)
    inside = np.linalg.inv(factor[:, bubbles, bubbles]) @ residuals[:, bubbles]
    on_sides = residuals[:, sides] - factor[:, sides, bubbles] @ inside
    return inside, on_sides, (factor[:, sides, sides] ** 2).sum(axis=2)
