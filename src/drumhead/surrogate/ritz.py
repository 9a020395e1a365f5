"""The Rayleigh-Ritz step on the corrected operator, and the estimate of its error."""

from dataclasses import dataclass

import torch
from torch import Tensor

from drumhead.networks.wall import WallNetwork
from drumhead.surrogate.projection import MODES, Projection
from drumhead.surrogate.subspace import Stencil


@dataclass(frozen=True, eq=False)
class RitzPairs:
    values: Tensor  # (domains, count), for a lattice spacing of 1
    errors: Tensor  # (domains, count), relative, before calibration
    vectors: Tensor  # (domains, BASIS, count), coefficients of the projection's fields


def ritz_pairs(network: WallNetwork, projection: Projection, count: int = MODES) -> RitzPairs:
    """Values and errors are differentiable with respect to the network."""
    fields, white, laplacian = projection.fields, projection.whitening, projection.laplacian
    walls, (coefficients, doubts) = laplacian.walls, network(projection.features)

    def padded(values: Tensor) -> Tensor:
        rows = values.new_zeros(walls.columns.shape[:2].numel(), values.shape[1])
        return rows.index_copy(0, laplacian.wall_slots, values).view(len(fields), -1, values.shape[1])

    # A mode times its eigenvalue is the operator applied to it, so a multiple of a row acts as mass.
    mass = padded(coefficients[:, 7:] + (1 - 1 / laplacian.wall_masses[:, None]))
    local = padded(coefficients[:, :7]) * (walls.weights != 0)
    change = Stencil(walls.columns, local + mass * walls.weights) @ fields
    at_walls = Stencil(walls.columns[..., :1].contiguous(), (walls.weights[..., :1] > 0).float()) @ fields
    correction = white.mT @ (at_walls.mT @ change) @ white
    corrected = projection.operator + (correction + correction.mT) / 2
    spectrum, vectors = torch.linalg.eigh(corrected.nan_to_num(0, 0, 0))  # one NaN would fail the batch
    values, vectors = spectrum[:, :count], vectors[..., :count].detach()

    level, gap = values.detach().clamp(min=1e-6), (spectrum[:, -1:] - values).detach()
    residual = (vectors * (projection.leak @ vectors)).sum(dim=1).abs() + 1e-12
    vectors = white @ vectors
    floor, dispersion = network.log_interior_doubts.exp()
    shifts = _wall_errors(padded(doubts), at_walls @ vectors, change.detach() @ vectors)
    unfiltered = residual / (gap.square() + residual).sqrt()  # after Kato and Temple
    unfiltered[:, MODES:] = 0  # the filter is not set for these, and only their walls are in question
    errors = (shifts + unfiltered) / level + 1e-5 * (floor + dispersion * level**3)
    return RitzPairs(_undispersed(values), errors, vectors)


def _wall_errors(doubts: Tensor, modes: Tensor, changes: Tensor) -> Tensor:
    """Errors at the walls may add up or partly cancel, and the network says how much of each to expect."""
    alike, scattered, large = doubts.mT.split(1, dim=1)
    squares = modes.square()
    cancelling = (scattered.square() @ squares.square() + 1e-20).sqrt()
    return (alike @ squares / 10 + large @ changes.square() + cancelling)[:, 0]


def _undispersed(values: Tensor) -> Tensor:
    """Solve value = 6 (1 - J0(k)) for k^2: the lattice slows waves of all directions alike."""
    b = values / 1.5
    # The last term stands for the rest of the series.
    return b * (1 + b * (1 / 16 + b * (7 / 1152 + b * (13 / 18432 + b * 1.1e-4))))
