"""A quality triangulation of an outline's chords."""

from dataclasses import replace

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from drumhead.fem.mesh import Mesh
from drumhead.fem.outline import Outline
from drumhead.fem.refinement import DIGITS, Goal, Triangles, by_bisection, by_circumcenters, side_ends
from drumhead.geometry.curve import Floats, Indices


def delaunay(outline: Outline, seeds: Floats, goal: Goal) -> Mesh | None:
    """The mesh, with points added on chords moved onto the curve; None if the chords bound another region."""
    rounded = np.round(outline.starts.view(complex)[:, 0], DIGITS)  # where rings touch, they share a node
    _, nodes, starts = np.unique(rounded, return_index=True, return_inverse=True)
    chords = np.stack([starts, starts[outline.successors]], axis=1)
    if (filled := _refined(np.concatenate([outline.starts[nodes], seeds]), chords, goal)) is None:
        return None

    points, triangles, neighbors, owners = filled.points, filled.triangles, filled.neighbors, filled.owners
    rim = side_ends(triangles)[neighbors < 0]
    directions = outline.chords[owners]
    advance = np.vecdot(points[rim] - outline.starts[owners, None], directions[:, None])
    if (owners < 0).any() or (advance[:, 1] <= advance[:, 0]).any():
        return None
    fractions = np.where(rim[:, 0] == starts[owners], 0, advance[:, 0] / np.vecdot(directions, directions))
    if np.count_nonzero(fractions == 0) != len(outline):
        return None

    if np.bincount(rim[:, 0]).max() > 1 or np.bincount(triangles.ravel(), minlength=len(points)).min() == 0:
        points, triangles = _one_vertex_a_fan(points, triangles, neighbors)
        rim = side_ends(triangles)[neighbors < 0]
    order = np.lexsort((fractions, owners))
    anchors, ends = rim[order].T
    if len(rim) > len(outline):
        outline = outline.cut(owners[order], fractions[order])
        points[anchors[outline.curved]] = outline.starts[outline.curved]
    # Where rings touch, the boundary of each fan passes from one ring to another.
    leaving = np.empty(len(points), dtype=np.intp)
    leaving[anchors] = np.arange(len(anchors))
    outline = replace(outline, successors=leaving[ends])
    return Mesh(points, triangles, outline, anchors)


def _refined(points: Floats, chords: Indices, goal: Goal) -> Triangles | None:
    """pythoncdt halves a chord for any vertex near it, even across a gap outside the domain. So the walls of
    a slit can halve each other down to its width, and use up the budget that the angles needed."""
    quick = by_circumcenters(points, chords, goal)
    if quick is None or len(quick.owners) - len(chords) < min(100 + 3 * len(chords), goal.budget // 2):
        return quick
    return by_bisection(points, chords, goal, most_points=len(quick.points)) or quick


def _one_vertex_a_fan(points: Floats, triangles: Indices, neighbors: Indices) -> tuple[Floats, Indices]:
    """Drop unused vertices and double those where the region pinches, since a point couples nothing."""
    elements, sides = np.nonzero(neighbors >= 0)
    across = neighbors[elements, sides]
    same = np.argmax(triangles[across] == triangles[elements, sides, None], axis=1)
    links = coo_array((np.ones(len(same)), (3 * elements + sides, 3 * across + same)), (triangles.size,) * 2)
    count, fans = connected_components(links, directed=False)
    positions = np.empty((count, 2))
    positions[fans] = points[triangles.ravel()]
    return positions, fans.reshape(-1, 3).astype(np.intp)
