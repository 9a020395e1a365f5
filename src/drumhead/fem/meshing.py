"""Meshes whose curved elements are all sound, and their local refinement."""

from dataclasses import replace

import numpy as np
import shapely

from drumhead.fem import basis
from drumhead.fem.delaunay import delaunay
from drumhead.fem.errors import SolveError
from drumhead.fem.mesh import Mesh
from drumhead.fem.outline import Outline
from drumhead.geometry.curve import Floats, Indices, cross

_ATTEMPTS = 40  # each halves the pieces at fault, which count as straight once they are tiny
_MIN_JACOBIAN = 0.3  # of a curved map, relative to the straight one
_PROBES = np.array([[0, 0], [1, 0], [0, 1], [0.5, 0], [0, 0.5], [0.5, 0.5]])
_SWEEPS = 2
_NO_SEEDS = np.zeros((0, 2))


def fill(outline: Outline, size: float, seeds: Floats = _NO_SEEDS) -> Mesh:
    """Triangulate an outline of area about 1, with sides up to about `size`, through the `seeds`."""
    budget, finest = 2000 + 10 * len(outline), min(outline.lengths.min(), size / 10) / 3
    for _ in range(_ATTEMPTS):
        mesh = delaunay(outline, seeds, size=size, finest=finest, budget=budget)
        if mesh is None:
            faults = _crowded_pieces(outline)
            if not len(faults):
                break
        else:
            mesh = mesh if len(seeds) else _smoothed(mesh)
            outline, faults = mesh.outline, _distorting_pieces(mesh)
            if not len(faults) and _areas(mesh.points.view(complex)[mesh.triangles, 0]).min() > 0:
                return mesh
        if len(outline) > 3 * budget + 100 / size:
            break
        finest = min(finest, outline.lengths[faults].min(initial=1) / 3)
        outline = outline.halved(faults)
    x, y = outline.to_caller(outline.starts[outline.lengths.argmin()])
    raise SolveError(
        f"the outline all but crosses itself near ({x:.6g}, {y:.6g}); open or close the gap there"
    )


def refined(mesh: Mesh, elements: Indices, size: float) -> Mesh:
    """A new mesh with a vertex at the middle of each side of these elements."""
    marked = np.zeros(mesh.edge_count, dtype=bool)
    marked[mesh.sides[elements]] = True
    outline = mesh.outline.halved(np.flatnonzero(marked[mesh.piece_edges]))
    marked[mesh.piece_edges] = False
    middles = np.empty((mesh.edge_count, 2))
    middles[mesh.sides] = mesh.points[mesh.ascending[:, basis.SIDES]].mean(axis=2)
    return fill(
        outline, size, np.concatenate([np.delete(mesh.points, mesh.anchors, axis=0), middles[marked]])
    )


def _smoothed(mesh: Mesh) -> Mesh:
    """Move inner vertices towards their patches' centroids, which spares about one element in seven."""
    points = mesh.points.view(complex)[:, 0]
    corners = points[mesh.triangles]
    before = areas = _areas(corners)
    for _ in range(_SWEEPS):
        moments, weights = np.zeros(len(points), dtype=complex), np.abs(areas)
        np.add.at(moments, mesh.triangles, (weights * corners.sum(axis=1))[:, None])
        moved = moments / np.bincount(mesh.triangles.ravel(), 3 * weights.repeat(3))
        moved[mesh.anchors] = points[mesh.anchors]
        corners = moved[mesh.triangles]
        areas = _areas(corners)
    return (
        replace(mesh, points=moved.view(float).reshape(-1, 2)) if (areas > np.abs(before) / 4).all() else mesh
    )


def _areas(corners: np.ndarray) -> Floats:
    """Twice the signed areas of triangles with (elements, 3) complex corners."""
    return ((corners[:, 1] - corners[:, 0]).conj() * (corners[:, 2] - corners[:, 0])).imag


def _distorting_pieces(mesh: Mesh) -> Indices:
    """Curved pieces that fold their element, or nearly, or that its map cannot follow."""
    curved, coefficients = mesh.bulges
    if not len(curved):
        return curved
    (ax, ay), (bx, by) = mesh.curved_frames(_PROBES).transpose(0, 2, 1, 3)
    jacobians = (ax * by - ay * bx) / mesh.determinants[curved, None]
    sound = jacobians > _MIN_JACOBIAN
    # A cusp makes the Jacobian vanish at its tip however fine the mesh, and harmlessly.
    outline = mesh.outline
    tips = np.zeros(len(mesh.points), dtype=bool)
    tips[mesh.piece_ends] = np.vecdot(outline.chords, outline.chords[outline.successors]) < 0
    tips &= np.bincount(mesh.triangles.ravel()) == 1
    sound[:, :3] |= tips[mesh.ascending[curved]] & (jacobians[:, :3] > -1e-3)
    followed = np.abs(coefficients[..., -6:]).max(axis=(1, 2)) < 1e-6
    longest = np.full(len(mesh.triangles), np.inf)
    longest[curved[~(sound.all(axis=1) & followed)]] = 0
    # Halving both sides of a cusp would leave it as it was, only smaller.
    elements, lengths = mesh.piece_sides[0][outline.curved], outline.lengths[outline.curved]
    np.maximum.at(longest, elements, lengths)
    return outline.curved[lengths == longest[elements]]


def _crowded_pieces(outline: Outline) -> Indices:
    """Curved pieces with another's end between them and their chord: only then can chords cross or swap."""
    pieces, fractions = outline.curved, np.linspace(0, 1, 17)
    along = outline.at(pieces, fractions)
    starts, chords = along[:, :1], outline.chords[pieces, None]
    heights = cross(chords, along - starts) / (np.vecdot(chords, chords) + 1e-300)
    widened = along + 0.05 * heights[..., None] * chords[..., ::-1] * [-1, 1]
    nodes = shapely.STRtree(shapely.points(outline.starts))
    found, inside = nodes.query(shapely.convex_hull(shapely.multipoints(widened)), "dwithin", 1e-11)
    from_ends = np.abs(along[found][:, [0, -1]] - outline.starts[inside, None]).max(axis=2).min(axis=1)
    folded = outline.successors[outline.successors[pieces]] == pieces  # a ring of one or two chords is flat
    return np.union1d(pieces[found[from_ends > 1e-11]], pieces[folded])
