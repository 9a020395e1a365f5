"""What the network sees of the boundary around each node next to it."""

import numpy as np
from numpy.typing import NDArray

from drumhead.geometry.curve import Indices, Mask
from drumhead.surrogate.lattice import DIRECTIONS, Grid, Lattice
from drumhead.surrogate.placement import Placement

# The six arms in the order of each of the hexagon's twelve symmetries: six turns, then their mirror images.
_ORDERS = np.concatenate([(np.arange(6)[:, None] + way * np.arange(6)) % 6 for way in (1, -1)])
_NOTICEABLE_TURN = 0.05  # radians
_FRAYED_TURN, _TINY_EDGE = 0.5, 0.25  # radians next to one node, and lattice spacings


def wall_features(placement: Placement, lattice: Lattice) -> tuple[Indices, Indices, NDArray[np.float32]]:
    """The nodes at a wall or a re-entrant corner, their (n, 6) links and their (n, 45) features.

    Each node's arms are turned and mirrored to put the wall first, so that the network need not learn
    the lattice's symmetries. The links are in that order too.
    """
    grid = lattice.grid
    convex, reentrant = _turning(placement, grid)
    touched = reentrant[lattice.cells] > _NOTICEABLE_TURN
    touched[np.flatnonzero(lattice.links < 0) // 6] = True
    nodes = np.flatnonzero(touched)
    cells = lattice.cells[nodes]
    links, arms = lattice.links.take(nodes, axis=0), lattice.arms.take(nodes, axis=0)
    around = grid.around(lattice.owners[nodes], cells)

    heading = np.angle(((links < 0) * (1.2 - arms) + 0.02 * reentrant[around]) @ DIRECTIONS) * 3 / np.pi
    first = np.rint(heading)
    mirrored = heading < first
    order = _ORDERS.take(first.astype(np.intp) % 6 + 6 * mirrored, axis=0)
    order += 6 * np.arange(len(nodes))[:, None]
    links, arms, around = links.take(order), arms.take(order), around.take(order)
    normals = lattice.normals.take(nodes, axis=0).take(order)

    closeness = np.zeros(len(lattice.cells) + 1, dtype=np.float32)  # the last stands for a cut link
    closeness[nodes] = (1 - arms) @ np.ones(6, dtype=np.float32)
    columns = [
        links < 0,
        1 - arms,
        normals.real,
        normals.imag * (1 - 2 * mirrored[:, None].astype(np.float32)),
        closeness[links] / 3,
        reentrant[around],
        convex[around],
        reentrant[cells, None],
        convex[cells, None],
        np.sqrt(arms.min(axis=1, keepdims=True)),
    ]
    return nodes, links, np.concatenate(columns, axis=1)


def frayed(placement: Placement, lattice: Lattice) -> Mask:
    """Whether each domain has a hairline wall with kinks far finer than the lattice, as a traced crack has.

    The network knows such kinks from coasts alone, and takes them for a wall of some thickness.
    """
    kinks = (placement.turns > 0) & (abs(placement.ends - placement.starts) < _TINY_EDGE)
    owners = placement.owners[kinks]
    corners, _ = lattice.grid.triangles(owners, placement.starts[kinks])
    nodes = lattice.nodes[corners]
    amid_nodes = (nodes >= 0).all(axis=0)
    turning = np.bincount(nodes[0, amid_nodes], placement.turns[kinks][amid_nodes], len(lattice.cells))
    return np.bincount(lattice.owners[turning > _FRAYED_TURN], minlength=len(placement.centers)) > 0


def _turning(placement: Placement, grid: Grid) -> NDArray[np.float32]:
    """(2, grid numbers) how far the boundary turns near each point: outward, and inward.

    Sharing a vertex's angle among the corners of its triangle tells both its size and where it lies.
    """
    corners, weights = grid.triangles(placement.owners, placement.starts)
    size = grid.bounds[-1]
    corners += size * (placement.turns < 0)
    sums = np.bincount(corners.ravel(), (weights * abs(placement.turns)).ravel(), 2 * size).astype(np.float32)
    sums /= 1 + sums / 4  # bounded, since a rough outline turns without end
    return sums.reshape(2, size)
