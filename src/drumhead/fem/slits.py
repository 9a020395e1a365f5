"""Meshes of outlines with hairline slits.

The mesher halves a side whenever a vertex lies close to it, even across a gap outside the domain. Unless the
vertices on a slit's two walls face each other, the walls halve each other down to the width of the slit.
"""

import numpy as np
import shapely

from drumhead.fem.mesh import Mesh
from drumhead.fem.meshing import fill
from drumhead.fem.outline import Outline
from drumhead.geometry.curve import Floats, Indices, cross

_HAIRLINE = 0.02  # the width of a gap, over the length of its wall
_SHORTEST = 1e-10  # piece, in a domain of area 1: the mesher merges points that are much closer


def first_mesh(outline: Outline, size: float, turn: float) -> Mesh:
    """`fill`, with sides as `Outline.resolved` cuts them. Slits are looked for only if it adds many more."""
    resolved = outline.resolved(size, turn)
    mesh = fill(resolved, size)
    if len(mesh.outline) > 2 * len(resolved) + 50 and len(matched := _walls_matched(outline)) > len(outline):
        return min(mesh, fill(matched.resolved(size, turn), size), key=lambda mesh: len(mesh.triangles))
    return mesh


def _walls_matched(outline: Outline) -> Outline:
    """With each straight piece cut opposite the vertices that lie just outside it."""
    # The mesher cuts the sides of an acute corner off center, so at a slit's mouth those must be short.
    _, nodes, _, gaps = _facing(outline)
    before = np.argsort(outline.successors)[nodes]
    acute = outline.turns[before] > np.pi / 2
    before, after, reach = before[acute], nodes[acute], 2 * gaps[acute]
    fractions = np.append(1 - reach / outline.lengths[before], reach / outline.lengths[after])
    outline = _cut(outline, np.append(before, after), fractions)
    pieces, _, fractions, _ = _facing(outline)
    return _cut(outline, pieces, fractions)


def _facing(outline: Outline) -> tuple[Indices, Indices, Floats, Floats]:
    """Straight pieces; those that start just outside them; and how far along and how far off they do."""
    starts, lengths = outline.starts, outline.lengths
    walls = shapely.linestrings(np.stack([starts, starts + outline.chords], axis=1))
    pieces, nodes = shapely.STRtree(shapely.points(starts)).query(walls, "dwithin", _HAIRLINE * lengths)
    directions, offsets = outline.chords[pieces] / lengths[pieces, None], starts[nodes] - starts[pieces]
    fractions, gaps = np.vecdot(directions, offsets) / lengths[pieces], cross(offsets, directions)
    kept = (gaps > _SHORTEST) & (fractions > 0) & (fractions < 1) & ~np.isin(pieces, outline.curved)
    return pieces[kept], nodes[kept], fractions[kept], gaps[kept]


def _cut(outline: Outline, pieces: Indices, fractions: Floats) -> Outline:
    """At these fractions of these pieces, in any order, except where that would leave a speck."""
    inner = np.minimum(fractions, 1 - fractions) * outline.lengths[pieces] > _SHORTEST
    owners = np.append(np.arange(len(outline)), pieces[inner])
    fractions = np.append(np.zeros(len(outline)), fractions[inner])
    order = np.lexsort((fractions, owners))
    owners, fractions = owners[order], fractions[order]
    kept = (fractions == 0) | (np.diff(fractions, prepend=0) * outline.lengths[owners] > _SHORTEST)
    return outline.cut(owners[kept], fractions[kept])
