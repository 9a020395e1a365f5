"""Meshes whose curved elements are all sound, and their local refinement."""

import numpy as np
import shapely

from drumhead.fem import basis
from drumhead.fem.delaunay import delaunay
from drumhead.fem.errors import SolveError
from drumhead.fem.mesh import Mesh
from drumhead.fem.outline import Outline
from drumhead.geometry.curve import Floats, Indices, cross

_ATTEMPTS = 40  # each halves the pieces at fault, which count as straight once they are tiny
_MAX_PIECES = 1_000_000
_MIN_JACOBIAN = 0.3  # of a curved map, relative to the straight one
_PROBES = np.array([[0, 0], [1, 0], [0, 1], [0.5, 0], [0, 0.5], [0.5, 0.5]])
_NO_SEEDS = np.zeros((0, 2))


def fill(outline: Outline, size: float, seeds: Floats = _NO_SEEDS) -> Mesh:
    """Triangulate an outline of area about 1, with sides up to about `size`, through the `seeds`."""
    for _ in range(_ATTEMPTS):
        mesh = delaunay(outline, seeds, max_area=np.sqrt(3) / 4 * size**2)
        if mesh is None:
            faults = _crowded_pieces(outline)
            if not len(faults):
                break
        else:
            outline, faults = mesh.outline, _distorting_pieces(mesh)
            corners = mesh.points[mesh.triangles]
            upright = cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) > 0
            if upright.all() and not len(faults):
                return mesh
        if len(outline) > _MAX_PIECES:
            break
        outline = outline.halved(faults)
    raise SolveError(
        "the outline cannot be meshed: it all but touches itself; open or close the narrowest gap"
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
    faulty = np.zeros(len(mesh.triangles), dtype=bool)
    faulty[curved] = ~(sound.all(axis=1) & followed)
    return outline.curved[faulty[mesh.piece_sides[0][outline.curved]]]


def _crowded_pieces(outline: Outline) -> Indices:
    """Curved pieces with another piece between them and their chord, or nearly."""
    pieces = outline.curved
    chords = shapely.linestrings(np.stack([outline.starts, outline.starts[outline.successors]], axis=1))
    lenses = shapely.convex_hull(shapely.multipoints(outline.at(pieces, np.linspace(0, 1, 9))))
    found, others = shapely.STRtree(chords).query(lenses, predicate="intersects")
    found = pieces[found]
    apart = (others != found) & (others != outline.successors[found]) & (outline.successors[others] != found)
    folded = outline.successors[outline.successors[pieces]] == pieces  # a ring of one or two chords is flat
    return np.union1d(found[apart], pieces[folded])
