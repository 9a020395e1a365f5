"""Meshes whose curved elements are all sound, and their local refinement."""

import numpy as np
import shapely

from drumhead.fem.delaunay import delaunay
from drumhead.fem.errors import SolveError
from drumhead.fem.mesh import Mesh
from drumhead.fem.outline import Outline
from drumhead.fem.quality import distorted, inverted, smoothed, without_flat_ears
from drumhead.fem.refinement import Goal
from drumhead.geometry.curve import Floats, Indices, cross

_ATTEMPTS = 40  # each halves the pieces at fault, which count as straight once they are tiny
_NO_SEEDS = np.zeros((0, 2))


def fill(outline: Outline, size: float, seeds: Floats = _NO_SEEDS) -> Mesh:
    """Triangulate an outline of area about 1, with sides up to about `size`, through the `seeds`."""
    # The budget follows the input and not the pieces, or every refinement would multiply it.
    budget = 2000 + 10 * len(outline.curve) + 2 * len(seeds)
    most_pieces = 3 * (len(outline) + budget) + 100 / size
    finest = min(outline.lengths.min(), size / 10) / 3
    if not outline.fixed.all():
        finest /= 1000  # modes die out in a narrow fixed neck, but a free one carries them
    for _ in range(_ATTEMPTS):
        mesh = delaunay(outline, seeds, Goal(size, finest, budget))
        if mesh is None:
            faults = _crowded_pieces(outline)
            if not len(faults):
                break
        else:
            mesh = without_flat_ears(mesh)
            mesh = mesh if len(seeds) else smoothed(mesh)
            outline, faults = mesh.outline, _distorting_pieces(mesh)
            if not len(faults) and not inverted(mesh).any():
                return mesh
        if len(outline) > most_pieces:
            break
        finest = min(finest, outline.lengths[faults].min(initial=1) / 3)
        outline = outline.halved(faults)
    raise unmeshable(outline)


def unmeshable(outline: Outline) -> SolveError:
    """Failed attempts leave the shortest piece where the trouble is."""
    x, y = outline.to_caller(outline.starts[outline.lengths.argmin()])
    return SolveError(
        f"the outline all but crosses itself near ({x:.6g}, {y:.6g}); open or close the gap there"
    )


def refined(mesh: Mesh, elements: Indices, size: float) -> Mesh:
    """A new mesh with a vertex at the middle of each side of these elements."""
    marked = np.zeros(mesh.edge_count, dtype=bool)
    marked[mesh.sides[elements]] = True
    outline = mesh.outline.halved(np.flatnonzero(marked[mesh.piece_edges]))
    marked[mesh.piece_edges] = False
    inner, middles = (
        np.delete(mesh.points, mesh.anchors, axis=0),
        mesh.points[mesh.edges[marked]].mean(axis=1),
    )
    return fill(outline, size, np.concatenate([inner, middles]))


def _distorting_pieces(mesh: Mesh) -> Indices:
    """The longest curved side of each distorted element: halving both of a cusp only shrinks it."""
    outline = mesh.outline
    if not len(outline.curved):
        return outline.curved
    longest = np.full(len(mesh.triangles), np.inf)
    longest[distorted(mesh)] = 0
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
