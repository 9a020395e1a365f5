"""The Rayleigh-Ritz step on the corrected operator, and the estimate of its error."""

from dataclasses import dataclass

import torch
from torch import Tensor

from drumhead.networks.wall import WallNetwork
from drumhead.surrogate.projection import MODES, Projection
from drumhead.surrogate.subspace import Stencil


@dataclass(frozen=True, eq=False)
class RitzPairs:
    values: Tensor  # (domains, MODES), for a lattice spacing of 1
    errors: Tensor  # (domains, MODES), relative
    vectors: Tensor  # (domains, BASIS, MODES), coefficients of the projection's fields


def ritz_pairs(network: WallNetwork, projection: Projection) -> RitzPairs:
    """Values and errors are differentiable with respect to the network."""
    fields, white, walls = projection.fields, projection.whitening, projection.walls
    coefficients, doubts = network(projection.features)

    def padded(values: Tensor) -> Tensor:
        rows = values.new_zeros(walls.columns.shape[:2].numel(), values.shape[1])
        return rows.index_copy(0, projection.wall_slots, values).view(len(fields), -1, values.shape[1])

    # A mode times its eigenvalue is the operator applied to it, so a multiple of a row acts as mass.
    mass = padded(coefficients[:, 7:] + (1 - 1 / projection.wall_masses[:, None]))
    local = padded(coefficients[:, :7]) * (walls.weights != 0)
    change = Stencil(walls.columns, local + mass * walls.weights) @ fields
    at_walls = Stencil(walls.columns[..., :1].contiguous(), (walls.weights[..., :1] > 0).float()) @ fields
    correction = white.mT @ (at_walls.mT @ change) @ white
    spectrum, vectors = torch.linalg.eigh(
        (projection.operator + (correction + correction.mT) / 2).nan_to_num(0, 0, 0)
    )
    values, vectors = spectrum[:, :MODES], vectors[..., :MODES].detach()

    level, gap = values.detach().clamp(min=1e-6), (spectrum[:, -1:] - values).detach()
    residual = (vectors * (projection.leak @ vectors)).sum(dim=1).abs() + 1e-12
    vectors = white @ vectors
    squares, changes = (at_walls @ vectors).square(), (change.detach() @ vectors).square()
    alike, scattered, large = padded(doubts).mT.split(1, dim=1)
    # Errors at the walls may add up or partly cancel; the network says how much of each to expect.
    wall = (alike @ squares / 10 + large @ changes + (scattered.square() @ squares.square() + 1e-20).sqrt())[
        :, 0
    ]
    floor, dispersion, unconverged = network.log_interior_doubts.exp()
    errors = wall / level + 1e-5 * floor + 1e-5 * dispersion * level**3
    errors = errors + unconverged * residual / (gap.square() + residual).sqrt() / level
    return RitzPairs(_undispersed(values), network.calibration * errors, vectors)


def _undispersed(values: Tensor) -> Tensor:
    """Solve value = 6 (1 - J0(k)) for k^2: the lattice slows waves of all directions alike."""
    b = values / 1.5
    return b * (1 + b * (1 / 16 + b * (7 / 1152 + b * (13 / 18432 + b * 9e-5))))
