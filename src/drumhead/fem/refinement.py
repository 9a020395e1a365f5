"""Two ways to add points to a constrained Delaunay triangulation until its triangles are well shaped."""

from dataclasses import dataclass

import numpy as np
import pythoncdt as cdt

from drumhead.fem.errors import MAX_UNKNOWNS
from drumhead.geometry.curve import Floats, Indices, Mask, cross

DIGITS = 12  # points that agree to this many decimals touch
_MIN_ANGLE = np.radians(17)
_ROUNDS = 400  # of bisection; a few for each halving of the mesh towards a feature


@dataclass(frozen=True)
class Goal:
    """Sides up to about `size`. For the sake of angles, at most `budget` points are added and no edge is cut
    below `finest`: a cusp or a hairline channel would otherwise take millions."""

    size: float
    finest: float
    budget: int

    @property
    def area(self) -> float:
        return 3**0.5 / 4 * self.size**2


@dataclass(frozen=True, eq=False)
class Triangles:
    points: Floats  # (vertices, 2), starting with those given
    triangles: Indices  # (elements, 3), counterclockwise
    neighbors: Indices  # (elements, 3) across the side that starts at each vertex, or -1
    owners: Indices  # (sides with no neighbor,) the chord that each is part of, or -1


def by_circumcenters(points: Floats, chords: Indices, goal: Goal) -> Triangles | None:
    """Ruppert's method, in pythoncdt. None if the chords cross."""
    if (triangulation := _constrained(points, chords)) is None:
        return None
    outside, criteria = triangulation.collect_outer_triangles_and_holes(), cdt.RefinementCriterion
    triangulation.refine_triangles(MAX_UNKNOWNS, criteria.LARGEST_AREA, goal.area, outside, goal.size / 8)
    triangulation.refine_triangles(goal.budget, criteria.SMALLEST_ANGLE, _MIN_ANGLE, outside, goal.finest)
    triangulation.finalize_triangulation(outside)
    return _read(triangulation, chords)


def by_bisection(points: Floats, chords: Indices, goal: Goal, *, most_points: int) -> Triangles | None:
    """Rivara's method, which is slower but never looks outside the domain. None if it takes `most_points`."""
    owners = np.arange(len(chords))
    for _ in range(_ROUNDS):
        if len(points) >= most_points or (triangulation := _constrained(points, chords)) is None:
            break
        triangulation.erase_outer_triangles_and_holes()
        mesh = _read(triangulation, chords)
        if (mesh.owners < 0).any():
            break
        chosen = _sides_to_halve(mesh, goal)
        if not chosen.any():
            return Triangles(mesh.points, mesh.triangles, mesh.neighbors, owners[mesh.owners])
        inner = np.unique(np.sort(side_ends(mesh.triangles)[chosen & (mesh.neighbors >= 0)]), axis=0)
        cut = np.unique(mesh.owners[chosen[mesh.neighbors < 0]])
        halves = np.stack([len(points) + np.arange(len(cut)), chords[cut, 1]], axis=1)
        points = np.concatenate([points, points[chords[cut]].mean(axis=1), points[inner].mean(axis=1)])
        chords, owners = np.concatenate([chords, halves]), np.append(owners, owners[cut])
        chords[cut, 1] = halves[:, 0]
    return None


def _sides_to_halve(mesh: Triangles, goal: Goal) -> Mask:
    """(elements, 3) where the path from each bad triangle, across ever longer sides, ends."""
    vectors = np.diff(mesh.points[side_ends(mesh.triangles)], axis=2)[:, :, 0]
    order, rows = np.argsort(np.vecdot(vectors, vectors), axis=1), np.arange(len(vectors))
    shortest, middle, longest = np.linalg.norm(vectors[rows, order.T], axis=2)
    _, beside, across = mesh.neighbors[rows, order.T]
    areas = cross(vectors[:, 0], vectors[:, 1]) / 2
    thin = (2 * areas < np.sin(_MIN_ANGLE) * middle * longest) & (shortest > goal.finest)
    thin &= (beside >= 0) | (across >= 0)  # a sharp corner of the domain stays one
    # Halving the longest side of a flat triangle on the boundary would only make a flatter one.
    flat = thin & (beside < 0)
    onward = np.where((across >= 0) & (longest[across] > longest) & ~flat, across, rows)
    while (onward != (further := onward[onward])).any():
        onward = further
    last = onward[thin | (areas > goal.area)]
    chosen = np.zeros(mesh.triangles.shape, dtype=bool)
    chosen[last, order[last, np.where(flat[last], 1, 2)]] = True
    return chosen


def _constrained(points: Floats, chords: Indices) -> cdt.Triangulation | None:
    triangulation = cdt.Triangulation(
        cdt.VertexInsertionOrder.AUTO, cdt.IntersectingConstraintEdges.NOT_ALLOWED, 10.0**-DIGITS
    )
    try:
        triangulation.insert_vertices(points)  # type: ignore[call-overload]
        triangulation.insert_edges(chords.astype(np.uintc))  # type: ignore[call-overload]
    except RuntimeError:
        return None
    return triangulation


def _read(triangulation: cdt.Triangulation, chords: Indices) -> Triangles:
    table = triangulation.triangles_array()
    triangles, neighbors = table["vertices"].astype(np.intp), table["neighbors"].astype(np.intp)
    neighbors[neighbors == cdt.NO_NEIGHBOR] = -1
    known = {(low, high): chord for chord, (low, high) in enumerate(np.sort(chords).tolist())}
    for part, (whole, *_) in triangulation.piece_to_originals_iter():
        known[part.v1, part.v2] = known.get((whole.v1, whole.v2), -1)
    rim = np.sort(side_ends(triangles)[neighbors < 0]).tolist()
    owners = np.array([known.get((low, high), -1) for low, high in rim], dtype=np.intp)
    return Triangles(triangulation.vertices_array().view(float).reshape(-1, 2), triangles, neighbors, owners)


def side_ends(triangles: Indices) -> Indices:
    """(elements, 3, 2) of each side."""
    return triangles[:, [[0, 1], [1, 2], [2, 0]]]
