"""A quality triangulation of an outline's chords, by pythoncdt."""

from dataclasses import replace

import numpy as np
import pythoncdt as cdt
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from drumhead.fem.errors import MAX_UNKNOWNS
from drumhead.fem.mesh import Mesh
from drumhead.fem.outline import Outline
from drumhead.geometry.curve import Floats, Indices

_MIN_ANGLE = np.radians(17)
_DIGITS = 12  # points that agree to this many decimals touch


def delaunay(outline: Outline, seeds: Floats, *, size: float, finest: float, budget: int) -> Mesh | None:
    """The mesh, with points added on chords moved onto the curve; None if the chords bound another region.

    For the sake of angles, at most `budget` points are added and no edge is cut below `finest`: a cusp or a
    hairline channel would otherwise take millions.
    """
    rounded = np.round(outline.starts.view(complex)[:, 0], _DIGITS)  # where rings touch, they share a node
    _, nodes, starts = np.unique(rounded, return_index=True, return_inverse=True)
    chords = np.stack([starts, starts[outline.successors]], axis=1)
    triangulation = cdt.Triangulation(
        cdt.VertexInsertionOrder.AUTO, cdt.IntersectingConstraintEdges.NOT_ALLOWED, 10.0**-_DIGITS
    )
    try:
        triangulation.insert_vertices(np.concatenate([outline.starts[nodes], seeds]))  # type: ignore[call-overload]
        triangulation.insert_edges(chords.astype(np.uintc))  # type: ignore[call-overload]
    except RuntimeError:
        return None
    outside = triangulation.collect_outer_triangles_and_holes()
    criteria = cdt.RefinementCriterion
    triangulation.refine_triangles(
        MAX_UNKNOWNS, criteria.LARGEST_AREA, 3**0.5 / 4 * size**2, outside, size / 8
    )
    triangulation.refine_triangles(budget, criteria.SMALLEST_ANGLE, _MIN_ANGLE, outside, finest)
    triangulation.finalize_triangulation(outside)

    points = triangulation.vertices_array().view(float).reshape(-1, 2)
    table = triangulation.triangles_array()
    triangles, neighbors = table["vertices"].astype(np.intp), table["neighbors"].astype(np.intp)
    elements, sides = np.nonzero(neighbors == cdt.NO_NEIGHBOR)
    rim = np.stack([triangles[elements, sides], triangles[elements, (sides + 1) % 3]], axis=1)
    owners = _owners(triangulation, chords, rim)
    directions = outline.chords[owners]
    advance = np.vecdot(points[rim] - outline.starts[owners, None], directions[:, None])
    if (owners < 0).any() or (advance[:, 1] <= advance[:, 0]).any():
        return None
    fractions = np.where(rim[:, 0] == starts[owners], 0, advance[:, 0] / np.vecdot(directions, directions))
    if np.count_nonzero(fractions == 0) != len(outline):
        return None

    if np.bincount(rim[:, 0]).max() > 1 or np.bincount(triangles.ravel(), minlength=len(points)).min() == 0:
        points, triangles = _one_vertex_a_fan(points, triangles, neighbors)
    order = np.lexsort((fractions, owners))
    anchors = triangles[elements, sides][order]
    if len(rim) > len(outline):
        outline = outline.cut(owners[order], fractions[order])
        points[anchors[outline.curved]] = outline.starts[outline.curved]
    # Where rings touch, the boundary of each fan passes from one ring to another.
    leaving = np.empty(len(points), dtype=np.intp)
    leaving[anchors] = np.arange(len(anchors))
    outline = replace(outline, successors=leaving[triangles[elements, (sides + 1) % 3][order]])
    return Mesh(points, triangles, outline, anchors)


def _owners(triangulation: cdt.Triangulation, chords: Indices, rim: Indices) -> Indices:
    """The chord that each boundary edge is part of, or -1."""
    known = {(low, high): chord for chord, (low, high) in enumerate(np.sort(chords).tolist())}
    for part, (whole, *_) in triangulation.piece_to_originals_iter():
        known[part.v1, part.v2] = known.get((whole.v1, whole.v2), -1)
    return np.array([known.get((low, high), -1) for low, high in np.sort(rim).tolist()], dtype=np.intp)


def _one_vertex_a_fan(points: Floats, triangles: Indices, neighbors: Indices) -> tuple[Floats, Indices]:
    """Drop unused vertices and double those where the region pinches, since a point couples nothing."""
    elements, sides = np.nonzero(neighbors != cdt.NO_NEIGHBOR)
    across = neighbors[elements, sides]
    same = np.argmax(triangles[across] == triangles[elements, sides, None], axis=1)
    links = coo_array((np.ones(len(same)), (3 * elements + sides, 3 * across + same)), (triangles.size,) * 2)
    count, fans = connected_components(links, directed=False)
    positions = np.empty((count, 2))
    positions[fans] = points[triangles.ravel()]
    return positions, fans.reshape(-1, 3).astype(np.intp)
