"""The faces into which crossing rings cut the plane, and exact outlines of any union of them.

GEOS works out the topology on chords. Each chord remembers its segment and parameters, so that an
outline is cut from the original curves and not left as a polygon.
"""

from collections.abc import Sequence

import numpy as np
import shapely

from drumhead.geometry.curve import Curve, Floats, Indices, Mask, cross, subdivide
from drumhead.geometry.errors import MAX_CROSSINGS, MAX_SEGMENTS, check_limit
from drumhead.geometry.inputs import rings_of

FLATNESS = 2e-5  # of a ring's extent: how closely chords follow a curve


class Arrangement:
    """`lines` and `faces` are Shapely geometries, in coordinates relative to `origin`."""

    def __init__(self, rings: Sequence[Curve], tolerances: Floats, *, max_crossings: int = MAX_CROSSINGS):
        self.boundary = boundary = Curve.join(rings)
        self.origin = boundary.controls.min(axis=(0, 1))
        ring_of_segment = np.repeat(np.arange(len(rings)), [len(ring) for ring in rings])
        counts = boundary.chord_counts(tolerances[ring_of_segment])
        check_limit(counts.sum(), 2 * MAX_SEGMENTS, "points along the curves")
        self._segments, t = subdivide(counts)
        self._rings = ring_of_segment[self._segments]
        self._spans = np.stack([t, t + 1 / counts[self._segments]], axis=1)
        starts = boundary.at(self._segments, t[:, None])[:, 0] - self.origin
        self._chords = np.stack([starts, starts[_following(self._rings)]], axis=1)
        self._tree = shapely.STRtree(shapely.linestrings(self._chords))
        self._doubles = np.zeros(len(starts), dtype=bool)
        self._check_crossings(max_crossings)
        # Snapping to a fine grid makes edges that differ by rounding coincide.
        self._grid = 2.0 ** np.floor(np.log2(1e-9 * boundary.extent + 1e-14 * np.abs(self.origin).max()))
        repeats = np.where(np.bincount(self._rings)[self._rings] < 3, 3, 1)  # GEOS wants three points a ring
        loops = shapely.linearrings(
            np.repeat(starts, repeats, axis=0), indices=np.repeat(self._rings, repeats)
        )
        self.lines = shapely.union_all(shapely.multilinestrings(loops), grid_size=self._grid)
        self.faces = shapely.get_parts(shapely.polygonize(shapely.get_parts(self.lines)))

    def _check_crossings(self, limit: int) -> None:
        """Refuse a scribble early: its crossings grow as the square of its points."""
        chords, done, found = self._tree.geometries, 0, 0
        while done < len(chords) and len(chords) ** 2 > 2 * limit:
            batch = chords[done : done + min(done + 1, 1024)]
            meetings = self._tree.query(batch, predicate="intersects").shape[1]
            done, found = done + len(batch), found + meetings - 3 * len(batch)  # itself and its neighbors
            check_limit(found // 2, limit, "crossings")

    def windings(self, groups: Indices) -> tuple[Indices, Indices, Indices]:
        """(face, group, turns) wherever the rings of a group wind round a face, by face and then group."""
        points = shapely.get_coordinates(shapely.point_on_surface(self.faces))
        rays = shapely.box(points[:, 0], points[:, 1], 2 * self.boundary.extent, points[:, 1])
        faces, chords = self._tree.query(rays)
        start, end = (self._chords[chords, side] - points[faces] for side in (0, 1))
        upward = (end[:, 1] > 0).astype(int) - (start[:, 1] > 0)
        passes = upward * (upward * cross(start, end) > 0)
        width = groups.max() + 1
        pairs, pair_of = np.unique(faces * width + groups[self._rings[chords]], return_inverse=True)
        turns = np.bincount(pair_of, passes, len(pairs)).astype(int)
        return pairs[turns != 0] // width, pairs[turns != 0] % width, turns[turns != 0]

    def seams(self, tolerance: float) -> Mask:
        """The faces that exist only because rings follow one curve with different chords.

        From now on, outlines follow the first of such rings, instead of weaving between them.
        """
        seams = shapely.area(self.faces) < tolerance * shapely.length(self.faces)
        for face in np.flatnonzero(seams):
            chords = self._tree.query(self.faces[face], predicate="dwithin", distance=2 * self._grid)
            chords = chords[~self.boundary.straight[self._segments[chords]]]
            later = self._rings[chords] > self._rings[chords].min(initial=len(self._rings))
            seams[face] = later.any()
            middles = shapely.points(self._chords[chords[later]].mean(axis=1))
            earlier = shapely.GeometryCollection(list(self._tree.geometries[chords[~later]]))
            self._doubles[chords[later][shapely.dwithin(middles, earlier, tolerance)]] = True
        return seams

    def junction_on(self, face: shapely.Polygon) -> Floats | None:
        """A point of the face at which outlines cross, in the rings' coordinates."""
        ends = shapely.get_coordinates(shapely.get_point(shapely.get_parts(self.lines)[:, None], [0, -1]))
        points, counts = np.unique(ends, axis=0, return_counts=True)
        junctions = points[(counts > 2) & shapely.intersects_xy(face, *points.T)]
        return junctions[0] + self.origin if len(junctions) else None

    def outline(self, region: shapely.Geometry) -> list[Curve]:
        """The rings round a union of faces, as pieces of the original segments."""
        points, rings = shapely.get_coordinates(
            shapely.get_rings(shapely.get_parts(region)), return_index=True
        )
        is_edge = rings[1:] == rings[:-1]
        edges, rings = np.stack([points[:-1], points[1:]], axis=1)[is_edge], rings[1:][is_edge]
        segments, spans = self._sources(edges)
        _, vertices, visits = np.unique(edges[:, 0] @ [1, 1j], return_inverse=True, return_counts=True)

        # Consecutive edges along one segment make one piece, which also ends where rings touch.
        before = np.argsort(_following(rings))
        is_first = (segments != segments[before]) | (np.abs(spans[:, 0] - spans[before, 1]) > 0.01)
        first = np.flatnonzero(is_first | (visits[vertices] > 1))
        following = _following(rings[first])
        segments, start, stop = segments[first], spans[first, 0], spans[before[first[following]], 1]
        direction = stop - start
        stop, start[following] = _meet(self.boundary, segments, stop, segments[following], start[following])
        pieces = self.boundary.cut(segments, start, stop)

        corners = np.empty((len(visits), 2))
        corners[vertices[first]] = pieces.controls[:, 0]  # one position for all who meet at a vertex
        pieces = pieces.with_ends(corners[vertices[first]], pieces.controls[:, 3])
        kept = np.flatnonzero(direction * (stop - start) > 0)
        loops = np.split(kept, np.flatnonzero(np.diff(rings[first[kept]])) + 1)
        return rings_of([pieces[loop].welded() for loop in loops], [])[0]

    def _sources(self, edges: Floats) -> tuple[Indices, Floats]:
        """The segment along which each edge lies, and the parameters of its two ends."""
        tree = shapely.STRtree(np.where(self._doubles, None, self._tree.geometries))
        chords = tree.nearest(shapely.points(edges.mean(axis=1)))
        start, along = self._chords[chords, :1], np.diff(self._chords[chords], axis=1)
        length = np.maximum(np.linalg.norm(along, axis=2), self._grid)
        shares = ((edges - start) * along).sum(axis=2) / length**2
        shares = np.where(np.abs(shares - shares.round()) * length < 2 * self._grid, shares.round(), shares)
        spans = self._spans[chords, :1] + shares * np.diff(self._spans[chords], axis=1)
        return self._segments[chords], np.where(spans > 1 - 1e-12, 1.0, spans)


def _following(rings: Indices) -> Indices:
    """The index of each item's successor round its ring, for items sorted by ring."""
    successors = np.arange(1, len(rings) + 1)
    is_last = np.append(rings[1:] != rings[:-1], True)
    successors[is_last] = np.searchsorted(rings, rings[is_last])
    return successors


def _meet(curve: Curve, first: Indices, s: Floats, second: Indices, t: Floats) -> tuple[Floats, Floats]:
    """Move parameters from where two segments' chords meet to where they do, by Gauss-Newton steps."""
    segments, rough = np.stack([first, second], axis=1), np.stack([s, t], axis=1)
    free = (rough > 0) & (rough < 1)  # a segment's own end stays put
    active = np.flatnonzero(free.any(axis=1))
    segments, free, parameters = segments[active], free[active], rough[active]
    misses = []
    for _ in range(12):
        miss = np.diff(curve.at(segments, parameters[..., None])[:, :, 0], axis=1)
        slopes = curve.velocity(segments, parameters[..., None])[:, :, 0] * (free * [1, -1])[..., None]
        parameters = np.clip(parameters + (miss @ np.linalg.pinv(slopes, rcond=1e-7))[:, 0], -0.01, 1.01)
        misses.append(np.abs(miss).max(axis=(1, 2)))
    better = misses[-1] <= misses[0]
    rough[active[better]] = parameters[better]
    return rough[:, 0], rough[:, 1]
