"""Cutting a mesh along the lines where a coefficient jumps, so that each element has one material."""

from dataclasses import replace

import numpy as np

from drumhead.fem.assembly import Sampler, Samples
from drumhead.fem.mesh import Mesh, interpolation, map_nodes
from drumhead.fem.quality import distorted, follows, inverted
from drumhead.geometry.curve import Floats

_NEAR = 0.25  # of an edge: a vertex this near a jump moves onto it, since a cut there would leave slivers


def fitted(mesh: Mesh, sample: Sampler | None) -> Mesh:
    """The mesh with a vertex wherever a jump crosses an edge."""
    if sample is None or np.isnan(fractions := _crossings(mesh, sample)).all():
        return mesh
    moved = _snapped(mesh, fractions)
    cut = _split(moved, _crossings(moved, sample))
    return mesh if inverted(cut).any() or len(distorted(cut)) else cut


def bent(mesh: Mesh, sample: Sampler | None) -> Mesh:
    """The mesh with the chords of curved jumps bent onto them, wherever that leaves the elements sound."""
    if sample is None:
        return mesh
    elements, sides = np.nonzero(~np.isin(mesh.sides, mesh.piece_edges))
    for nodes in (np.array([0.5]), map_nodes()[1:-1]):  # the middle alone rules out most sides
        starts, ends = mesh.points[mesh.edges[mesh.sides[elements, sides]].T, None]
        feet = starts + nodes[:, None] * (ends - starts)
        rays = 0.4 * (mesh.points[mesh.ascending[elements, 2 - sides], None] - feet)  # to the opposite vertex
        offsets = rays * _bisect(sample, feet, rays, inset=1e-9)[..., None]
        found = ~np.isnan(offsets).any(axis=(1, 2))
        if not found.any():
            return mesh
        elements, sides, offsets = elements[found], sides[found], offsets[found]
    # A jump that merely passes by does not return to the side's ends, and no smooth map follows it.
    edges = mesh.sides[elements, sides]
    kept = np.flatnonzero(follows(offsets.mT @ interpolation()))
    while True:
        result = replace(mesh, bends=(edges[kept], offsets[kept]))
        if not (unsound := np.isin(edges[kept], mesh.sides[distorted(result)])).any():
            return result
        kept = kept[~unsound]


def _snapped(mesh: Mesh, fractions: Floats) -> Mesh:
    near = np.flatnonzero(np.abs(fractions - 0.5) > 0.5 - _NEAR)
    starts, ends = mesh.points[mesh.edges[near].T]
    targets = starts + fractions[near, None] * (ends - starts)
    movers = mesh.edges[near, np.round(fractions[near]).astype(np.intp)]
    nearest_first = np.argsort(np.linalg.norm(targets - mesh.points[movers], axis=1))
    movers, chosen = np.unique(movers[nearest_first], return_index=True)
    points = mesh.points.copy()
    points[movers] = targets[nearest_first[chosen]]
    held = mesh.anchors
    while len(held):
        points[held] = mesh.points[held]
        moved = replace(mesh, points=points)
        held = mesh.triangles[moved.determinants / mesh.determinants < 0.2].ravel()
    return moved


def _split(mesh: Mesh, fractions: Floats) -> Mesh:
    """Cut each edge that has a fraction, and with it the triangles on either side."""
    edges = np.flatnonzero(~np.isnan(fractions))
    starts, ends = mesh.points[mesh.edges[edges].T]
    points = np.concatenate([mesh.points, starts + fractions[edges, None] * (ends - starts)])
    middles = np.full(mesh.edge_count, -1)
    middles[edges] = len(mesh.points) + np.arange(len(edges))

    # on[t, i] is the new vertex on the side from corner i to the next. A pass cuts one side of each.
    triangles = mesh.triangles
    on = middles[mesh.edge_between(triangles, triangles[:, [1, 2, 0]])]
    while len(rows := np.flatnonzero((on >= 0).any(axis=1))):
        turn = (np.argmax(on[rows] >= 0, axis=1) + np.arange(3)[:, None]) % 3
        (a, b, c), (middle, on_bc, on_ca) = triangles[rows, turn], on[rows, turn]
        none = np.full(len(rows), -1)
        triangles = np.vstack([np.delete(triangles, rows, axis=0), np.c_[a, middle, c], np.c_[middle, b, c]])
        on = np.vstack([np.delete(on, rows, axis=0), np.c_[none, none, on_ca], np.c_[none, on_bc, none]])

    pieces = np.flatnonzero(middles[mesh.piece_edges] >= 0)
    outline = mesh.outline.halved(pieces, fractions[mesh.piece_edges[pieces]])
    anchors = np.insert(mesh.anchors, pieces + 1, middles[mesh.piece_edges[pieces]])
    points[anchors] = outline.starts
    return Mesh(points, triangles, outline, anchors)


def _crossings(mesh: Mesh, sample: Sampler) -> Floats:
    """How far along each edge a coefficient jumps, or NaN. On the boundary, how far along the piece."""
    starts, ends = mesh.points[mesh.edges.T]
    steps, outline = ends - starts, mesh.outline
    starts[mesh.piece_edges], steps[mesh.piece_edges] = outline.starts, outline.chords
    aside = 1e-9 * steps[:, ::-1] * [-1, 1]  # to the left, or an edge along a jump would see rounding
    curved = mesh.piece_edges[outline.curved]

    def on_curves(points: Floats) -> Samples:
        fractions = np.vecdot(points - starts, steps) / np.vecdot(steps, steps)
        points[curved] = outline.at(outline.curved, fractions[curved, None])[:, 0]
        return sample(points + aside)

    return _bisect(on_curves, starts, steps, inset=1e-4)


def _bisect(sample: Sampler, starts: Floats, steps: Floats, *, inset: float) -> Floats:
    """Where from 0 to 1 a coefficient jumps along each (..., 2) line, or NaN.

    Each interval is halved towards its larger change. Only a jump keeps its size as the interval shrinks.
    """

    def coefficients(fractions: Floats) -> Floats:
        return np.array(sample(starts + fractions[..., None] * steps))

    low, high = np.full(starts.shape[:-1], inset), np.full(starts.shape[:-1], 1 - inset)
    at_low, at_high = coefficients(low), coefficients(high)
    sizes = np.abs(at_high - at_low) + 1e-9 * (np.abs(at_low) + np.abs(at_high)) + 1e-300

    def change(first: Floats, second: Floats) -> Floats:
        return (np.abs(second - first) / sizes).max(axis=0)

    for _ in range(40):
        middle = (low + high) / 2
        at_middle = coefficients(middle)
        before = change(at_low, at_middle) > change(at_middle, at_high)
        low, at_low = np.where(before, low, middle), np.where(before, at_low, at_middle)
        high, at_high = np.where(before, middle, high), np.where(before, at_middle, at_high)
        if not (jumps := change(at_low, at_high) > 0.1).any():
            break
    return np.where(jumps, low, np.nan)
