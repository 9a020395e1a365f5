"""The lattice Laplacian of each domain, projected on its lowest modes. Nothing here is learned."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from drumhead.geometry.curve import Floats, Indices
from drumhead.surrogate.lattice import Lattice
from drumhead.surrogate.placement import CELL_AREA, Placement
from drumhead.surrogate.subspace import Stencil, lowest_subspace, whitening
from drumhead.surrogate.walls import wall_features

MODES = 20
BASIS = 32  # the spare fields set the rate at which the filter converges
_TOP = 9.5  # above the spectrum, which on an endless lattice ends at 9


@dataclass(frozen=True, eq=False)
class Projection:
    """Tensors over a batch of domains, padded with zeros to the most nodes and wall nodes of any."""

    fields: Tensor  # (domains, nodes, BASIS), which `whitening` makes orthonormal
    whitening: Tensor  # (domains, BASIS, BASIS), like the next two
    operator: Tensor  # in the orthonormal basis
    leak: Tensor  # the Gram matrix of what the operator sends out of the basis
    walls: Stencil  # the operator's rows at the wall nodes
    wall_slots: Tensor  # (walls,) where each wall node is among those rows
    wall_masses: Tensor  # (walls,)
    features: Tensor  # (walls, features)
    masses: Tensor  # (domains, nodes); a mode is its field over the root of these


def project(placement: Placement, lattice: Lattice, *, device: torch.device | str = "cpu") -> Projection:
    """Discretize with the symmetric cut-cell stencil: a link of length t to the wall adds 1 / t."""
    count = len(placement.centers)
    wall_nodes, wall_links, features = wall_features(placement, lattice)
    slots, rows = _slots(lattice.owners, count)
    wall_slots, wall_rows = _slots(lattice.owners[wall_nodes], count)

    # Extra mass on a node very near the wall keeps the spectrum as short as the filter needs it.
    # The Rayleigh-Ritz step takes it off again.
    diagonal = (1 / lattice.arms.take(wall_nodes, axis=0)) @ np.ones(6, dtype=np.float32)
    wall_masses = np.maximum(1, (diagonal + (wall_links >= 0).sum(axis=1)) / 9.5).astype(np.float32)
    masses = np.ones(count * rows, dtype=np.float32)
    masses[slots[wall_nodes]] = wall_masses

    links = lattice.links.copy()
    links[wall_nodes] = wall_links
    columns = np.arange(count * rows, dtype=np.int32).repeat(7).reshape(-1, 7)
    columns[slots, 1:] = np.where(links < 0, slots[:, None], slots[links])
    weights = np.zeros(columns.shape, dtype=np.float32)
    roots = np.append(masses[slots] ** -0.5, np.float32(0))  # the last stands for a cut link
    weights[slots, 0], weights[slots, 1:] = 6, -roots[:-1, None] * roots[links]
    weights[slots[wall_nodes], 0] = diagonal / wall_masses
    wall_columns = (rows * np.arange(count, dtype=np.int32)).repeat(7 * wall_rows).reshape(-1, 7)
    wall_weights = np.zeros(wall_columns.shape, dtype=np.float32)
    wall_columns[wall_slots], wall_weights[wall_slots] = (
        columns[slots[wall_nodes]],
        weights[slots[wall_nodes]],
    )

    def tensor(array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(device)

    operator = Stencil(tensor(columns).view(count, rows, 7), tensor(weights).view(count, rows, 7))
    cuts = np.bincount(lattice.owners[wall_nodes], (wall_links < 0).sum(axis=1), count)
    cutoffs = tensor(_cutoffs(placement.nodes, cuts).astype(np.float32))
    degree = round(0.8 * np.sqrt(placement.nodes))
    fields = lowest_subspace(operator, cutoffs=cutoffs, top=_TOP, size=BASIS, degree=degree)
    images, white = operator @ fields, whitening(fields.mT @ fields)
    projected = white.mT @ (fields.mT @ images) @ white
    leak = white.mT @ (images.mT @ images) @ white - projected @ projected
    walls = Stencil(tensor(wall_columns).view(count, -1, 7), tensor(wall_weights).view(count, -1, 7))
    return Projection(
        fields,
        white,
        projected,
        leak,
        walls,
        tensor(wall_slots),
        tensor(wall_masses),
        tensor(features),
        tensor(masses).view(count, rows),
    )


def _slots(owners: Indices, count: int) -> tuple[Indices, int]:
    """Places for items sorted by owner in a (count, most) array, and that most."""
    bounds = np.searchsorted(owners, np.arange(count + 1))
    most = int(np.diff(bounds).max(initial=1))
    return np.arange(len(owners)) + (most * np.arange(count) - bounds[:-1])[owners], most


def _cutoffs(nodes: int, cuts: np.ndarray) -> Floats:
    """The lattice's first eigenvalue beyond the basis, roughly, from Weyl's law with its boundary term."""
    # The cut links measure the perimeter as the modes feel it, without roughness finer than the lattice.
    area, perimeter = CELL_AREA * nodes, cuts * CELL_AREA * np.pi / 6
    squared = ((perimeter + np.sqrt(perimeter**2 + 16 * np.pi * (BASIS + 2) * area)) / (2 * area)) ** 2
    return np.minimum(1.5 * squared / (1 + squared / 16), _TOP / 2)
