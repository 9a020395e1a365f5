"""The symmetric cut-cell Laplacian of each domain's lattice: a link of length t to the wall adds 1 / t."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from drumhead.geometry.curve import Indices
from drumhead.surrogate.lattice import Lattice
from drumhead.surrogate.subspace import Stencil

TOP = 9.5  # the end of the spectrum; on an endless lattice it would be 9


@dataclass(frozen=True, eq=False)
class Laplacian:
    """A batch of operators, padded with zeros to the most nodes and wall nodes of any domain.

    Extra mass on a node very near the wall keeps the spectrum as short as the filter needs it, and the
    Rayleigh-Ritz step takes it off again. The operator acts on modes times the roots of the masses.
    """

    operator: Stencil
    masses: Tensor  # (domains, nodes)
    walls: Stencil  # the operator's rows at the wall nodes
    wall_slots: Tensor  # (walls,) where each wall node is among those rows
    wall_masses: Tensor  # (walls,)


def laplacian(
    lattice: Lattice, wall_nodes: Indices, wall_links: Indices, device: torch.device | str
) -> Laplacian:
    """The wall nodes' rows have their entries in the order of `wall_links`."""
    count = len(lattice.grid.widths)
    slots, rows = _slots(lattice.owners, count)
    at_walls = slots[wall_nodes]
    diagonal = (1 / lattice.arms.take(wall_nodes, axis=0)) @ np.ones(6, dtype=np.float32)
    masses = np.ones(count * rows, dtype=np.float32)
    masses[at_walls] = np.maximum(1, (diagonal + (wall_links >= 0).sum(axis=1)) / TOP)  # Gershgorin's bound

    links = lattice.links.copy()
    links[wall_nodes] = wall_links
    # Unused entries point at their own row, so that not even a NaN passes from one domain to another.
    columns = np.arange(count * rows, dtype=np.int32).repeat(7).reshape(-1, 7)
    columns[slots, 1:] = np.where(links < 0, slots[:, None], slots[links])
    weights = np.zeros(columns.shape, dtype=np.float32)
    roots = np.append(masses[slots] ** -0.5, np.float32(0))  # the last stands for a cut link
    weights[slots, 0], weights[slots, 1:] = 6, -roots[:-1, None] * roots[links]
    weights[at_walls, 0] = diagonal / masses[at_walls]

    wall_slots, wall_rows = _slots(lattice.owners[wall_nodes], count)
    wall_columns = (rows * np.arange(count, dtype=np.int32)).repeat(7 * wall_rows).reshape(-1, 7)
    wall_weights = np.zeros(wall_columns.shape, dtype=np.float32)
    wall_columns[wall_slots], wall_weights[wall_slots] = columns[at_walls], weights[at_walls]

    def tensor(array: np.ndarray, *shape: int) -> Tensor:
        return torch.from_numpy(array).to(device).view(shape or -1)

    operator = Stencil(tensor(columns, count, -1, 7), tensor(weights, count, -1, 7))
    walls = Stencil(tensor(wall_columns, count, -1, 7), tensor(wall_weights, count, -1, 7))
    return Laplacian(operator, tensor(masses, count, -1), walls, tensor(wall_slots), tensor(masses[at_walls]))


def _slots(owners: Indices, count: int) -> tuple[Indices, int]:
    """Places for items sorted by owner in a (count, most) array, and that most."""
    bounds = np.searchsorted(owners, np.arange(count + 1))
    most = int(np.diff(bounds).max(initial=1))
    return np.arange(len(owners)) + (most * np.arange(count) - bounds[:-1])[owners], most
