"""A quality triangulation of an outline's chords, by pythoncdt."""

import numpy as np
import pythoncdt as cdt
from scipy.sparse import coo_array

from drumhead.fem.errors import MAX_UNKNOWNS
from drumhead.fem.mesh import Mesh
from drumhead.fem.outline import Outline
from drumhead.geometry.curve import Floats, Indices

_MIN_ANGLE = np.radians(20)
_TOUCHING = 1e-13  # a vertex this close to a chord lies on it


def delaunay(outline: Outline, seeds: Floats, max_area: float) -> Mesh | None:
    """The mesh, with points added on chords moved onto the curve; None if the chords bound another region."""
    nodes, starts = np.unique(outline.starts.view(complex)[:, 0], return_inverse=True)
    chords = np.stack([starts, starts[outline.successors]], axis=1)
    triangulation = cdt.Triangulation(
        cdt.VertexInsertionOrder.AUTO, cdt.IntersectingConstraintEdges.NOT_ALLOWED, _TOUCHING
    )
    try:
        triangulation.insert_vertices(np.concatenate([nodes.view(float).reshape(-1, 2), seeds]))
        triangulation.insert_edges(chords.astype(np.uintc))
    except RuntimeError:
        return None
    outside = triangulation.collect_outer_triangles_and_holes()
    criteria = cdt.RefinementCriterion
    triangulation.refine_triangles(MAX_UNKNOWNS, criteria.LARGEST_AREA, max_area, outside, 1e-9)
    # The budget keeps a hairline channel from being filled with millions of well-shaped triangles.
    budget = 5000 + 10 * len(outline)
    triangulation.refine_triangles(budget, criteria.SMALLEST_ANGLE, _MIN_ANGLE, outside, 1e-9)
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
    return Mesh(points, triangles, outline, anchors)


def _owners(triangulation: cdt.Triangulation, chords: Indices, rim: Indices) -> Indices:
    """The chord that each boundary edge is part of, or -1."""
    known = {(low, high): chord for chord, (low, high) in enumerate(np.sort(chords).tolist())}
    for part, (whole, *_) in triangulation.piece_to_originals_iter():
        known[part.v1, part.v2] = known.get((whole.v1, whole.v2), -1)
    return np.array([known.get((low, high), -1) for low, high in np.sort(rim).tolist()], dtype=np.intp)


def _one_vertex_a_fan(points: Floats, triangles: Indices, neighbors: Indices) -> tuple[Floats, Indices]:
    """Drop unused vertices and double those where the region pinches, since a point couples nothing."""
    from scipy.sparse.csgraph import connected_components

    elements, sides = np.nonzero(neighbors != cdt.NO_NEIGHBOR)
    across = neighbors[elements, sides]
    same = np.argmax(triangles[across] == triangles[elements, sides, None], axis=1)
    links = coo_array((np.ones(len(same)), (3 * elements + sides, 3 * across + same)), (triangles.size,) * 2)
    count, fans = connected_components(links, directed=False)
    positions = np.empty((count, 2))
    positions[fans] = points[triangles.ravel()]
    return positions, fans.reshape(-1, 3).astype(np.intp)
