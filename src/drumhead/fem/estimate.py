"""A hierarchical error estimate: how much the next two orders would lower each eigenvalue."""

import numpy as np

from drumhead.fem.element import EXTRA_ORDERS
from drumhead.fem.space import Space, summation
from drumhead.geometry.curve import Floats

# Edges are corrected one at a time and only by two orders, which finds most of the error but not all.
SAFETY = 2.0


def estimate(
    space: Space, stiffness: Floats, mass: Floats, values: Floats, modes: Floats, exponents: Floats
) -> tuple[Floats, Floats]:
    """The absolute error of each value, and where it lies, as (elements, values).

    Takes the full element matrices, the modes in local form, and each element's lowest corner exponent.
    """
    element, mesh = space.element, space.mesh
    own, first_side = element.size, stiffness.shape[1] - 3 * EXTRA_ORDERS
    bubbles, sides = slice(element.skeleton, first_side), slice(first_side, None)
    residuals = np.zeros((len(modes), stiffness.shape[1], len(values)))
    residuals[:, own:] = stiffness[:, own:, :own] @ modes - mass[:, own:, :own] @ modes * values

    # All bubbles respond freely; each side function then acts alone, with the bubbles' response to it.
    whitening = np.linalg.inv(np.linalg.cholesky(stiffness[:, bubbles, bubbles]))
    inside = whitening @ residuals[:, bubbles]
    coupling = whitening @ stiffness[:, bubbles, sides]
    energies = stiffness[:, sides, sides].diagonal(axis1=1, axis2=2) - (coupling**2).sum(axis=1)
    numbers = (EXTRA_ORDERS * mesh.sides[:, None] + np.arange(EXTRA_ORDERS)[:, None]).reshape(len(modes), -1)
    gather = summation(numbers, space.free_edges[numbers // EXTRA_ORDERS], EXTRA_ORDERS * mesh.edge_count)
    jumps = gather @ (residuals[:, sides] - coupling.mT @ inside).reshape(-1, len(values))
    totals = np.bincount(numbers.ravel(), energies.ravel())
    across = jumps[numbers] * (np.sqrt(energies) / totals[numbers])[..., None]

    # At a corner the error falls only as order^(-4 alpha), so two more orders find a known part of it.
    found = 1 - (element.order / (element.order + EXTRA_ORDERS)) ** (4 * exponents)
    corrections = np.concatenate([inside[:, own - element.skeleton :], across], axis=1)
    corrections *= np.sqrt(SAFETY / found)[:, None, None]
    stacked = corrections.reshape(-1, len(values))
    # Close values can swap places, so their corrections act together, as a matrix.
    errors = values - np.linalg.eigvalsh(np.diag(values) - stacked.T @ stacked)
    diagonal = stiffness.diagonal(axis1=1, axis2=2)[:, :own]
    rounding = np.finfo(float).eps * (
        np.abs(diagonal).ravel() @ modes.reshape(-1, len(values)) ** 2 + 100 * np.abs(values)
    )
    return np.abs(errors) + rounding, np.einsum("efk,efk->ek", corrections, corrections)
