"""The nodes inside each domain, and where the boundary cuts the links between them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from drumhead.geometry.curve import Floats, Indices, subdivide
from drumhead.surrogate.placement import SKEW, Complexes, Placement, skewed

DIRECTIONS = SKEW ** np.arange(6)
_STEP_P, _STEP_Q = np.array([1, 0, -1, -1, 0, 1]), np.array([0, 1, 1, 0, -1, -1])
_SHORTEST_ARM = 1e-3


@dataclass(frozen=True, eq=False)
class Grid:
    """Numbers the lattice points of a parallelogram around each domain, one domain after another."""

    lowest: Indices  # (2, domains) the least p and q
    origins: Indices  # (domains,) the number that p = q = 0 has
    widths: Indices  # (domains,)
    bounds: Indices  # (domains + 1,) where each domain's numbers begin

    def number(self, owners: Indices | int, p: Floats, q: Floats) -> Indices:
        return self.origins[owners] + (q * self.widths[owners] + p).astype(np.intp)

    def positions(self, cells: Indices) -> Complexes:
        """Where the first domain's numbers lie."""
        q, p = np.divmod(cells, self.widths[0])
        return p + self.lowest[0, 0] + (q + self.lowest[1, 0]) * SKEW

    def around(self, owners: Indices, cells: Indices) -> Indices:
        """(n, 6) numbers of the points next to `cells`, counterclockwise from the right."""
        return cells[:, None] + (self.widths[:, None] * _STEP_Q + _STEP_P).take(owners, axis=0)

    def triangles(self, owners: Indices | int, points: Complexes) -> tuple[Indices, Floats]:
        """The corners of the triangle that holds each point, and its barycentric weights; both (3, n)."""
        p, q = skewed(points)
        left, low = np.floor(p), np.floor(q)
        p, q, first, width = p - left, q - low, self.number(owners, left, low), self.widths[owners]
        excess = p + q - 1
        over = np.maximum(excess, 0)
        corners = np.stack([first + (excess > 0) * (width + 1), first + 1, first + width])
        return corners, np.stack([abs(excess), p - over, q - over])


@dataclass(frozen=True, eq=False)
class Lattice:
    """The nodes of all domains, in the order of their grid numbers."""

    grid: Grid
    cells: Indices  # (nodes,) the grid number of each
    owners: Indices  # (nodes,) the domain of each
    nodes: Indices  # the node at each grid number, or -1 outside
    links: Indices  # (nodes, 6) the neighbor in each direction, or -1 if the boundary is in the way
    arms: NDArray[np.float32]  # (nodes, 6) the distance to that neighbor or to the boundary
    normals: NDArray[np.complex64]  # (nodes, 6) the outward normal where an arm is cut, over its direction


def lay_lattice(placement: Placement) -> Lattice:
    grid = _grid(placement)
    crossings = [_crossings(placement, grid, axis) for axis in range(3)]
    # Along a row, the region begins after each edge that runs down and ends after each that runs up.
    behind, _, _, normal = crossings[0]
    winding = np.bincount(behind + 1, np.where(normal.real < 0, 1, -1), grid.bounds[-1]).cumsum()
    cells = np.flatnonzero(winding > 0)
    owners = np.repeat(np.arange(len(grid.widths)), np.diff(np.searchsorted(cells, grid.bounds)))
    nodes = np.full(grid.bounds[-1], -1)
    nodes[cells] = np.arange(len(cells))
    links = nodes[grid.around(owners, cells)]

    # A neighbor can be outside with no crossing on the way only if the node is on the boundary itself.
    arms = np.where(links < 0, np.float32(_SHORTEST_ARM), np.float32(1))
    normals = np.zeros(links.shape, dtype=np.complex64)
    seen = []
    for axis, (behind, ahead, share, normal) in enumerate(crossings):
        leaving = normal.real > 0
        node = nodes[np.where(leaving, behind, ahead)]
        slot = 6 * node + np.where(leaving, axis, axis + 3)
        seen.append([each[node >= 0] for each in (slot, abs(share - ~leaving), normal * (2 * leaving - 1))])
    slots, distances, normal = map(np.concatenate, zip(*seen, strict=True))
    distances = np.maximum(distances, _SHORTEST_ARM).astype(np.float32)
    links.ravel()[slots], arms.ravel()[slots] = -1, 1
    np.minimum.at(arms.ravel(), slots, distances)
    nearest = distances == arms.ravel()[slots]
    normals.ravel()[slots[nearest]] = normal[nearest]
    return Lattice(grid, cells, owners, nodes, links, arms, normals)


def _grid(placement: Placement) -> Grid:
    heads = np.searchsorted(placement.owners, np.arange(len(placement.centers)))
    coordinates = np.stack(skewed(placement.starts))
    low = np.floor(np.minimum.reduceat(coordinates, heads, axis=1)).astype(np.intp) - 1
    widths, heights = np.ceil(np.maximum.reduceat(coordinates, heads, axis=1)).astype(np.intp) + 2 - low
    bounds = np.append(0, np.cumsum(widths * heights))
    return Grid(low, bounds[:-1] - low[1] * widths - low[0], widths, bounds)


def _crossings(placement: Placement, grid: Grid, axis: int) -> tuple[Indices, Indices, Floats, Complexes]:
    """Where edges cross the lattice lines along DIRECTIONS[axis].

    Returns the grid numbers behind and ahead of each crossing, its share of the way between them, and
    the outward normal there, over the direction.
    """
    back = DIRECTIONS[axis].conjugate()
    (p, q), (end_p, end_q) = skewed(placement.starts * back), skewed(placement.ends * back)
    first, last = np.floor(q), np.floor(end_q)
    edges = np.flatnonzero(first != last)
    counts = abs(last[edges] - first[edges]).astype(np.intp)
    which, share = subdivide(counts)
    edges = edges[which]
    row = np.minimum(first[edges], last[edges]) + 1 + np.rint(share * counts[which])
    run, rise = end_p[edges] - p[edges], end_q[edges] - q[edges]
    along = p[edges] + (row - q[edges]) / rise * run
    column, owners, tangent = np.floor(along), placement.owners[edges], run + rise * SKEW
    behind = grid.number(
        owners,
        column * _STEP_P[axis] + row * _STEP_P[axis + 1],
        column * _STEP_Q[axis] + row * _STEP_Q[axis + 1],
    )
    ahead = behind + _STEP_Q[axis] * grid.widths[owners] + _STEP_P[axis]
    return behind, ahead, along - column, -1j * tangent / abs(tangent)
