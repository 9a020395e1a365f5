"""Closed outlines from the loose, unordered pieces of a drawing."""

from collections.abc import Sequence

import numpy as np
import shapely

from drumhead.geometry.curve import Curve, Floats, Indices
from drumhead.geometry.errors import LARGEST, MAX_SEGMENTS, ShapeError, check_limit, counted, place

# Of the drawing's extent. The closest ends are paired first, so that short pieces keep both of theirs.
_GAPS = (1e-10, 1e-8, 1e-6, 1e-5, 1e-4, 3e-4)


def close_up(pieces: Sequence[Curve], notices: list[str]) -> list[Curve]:
    """The rings that the pieces form. Stray straight lines are left out, but a broken outline is refused."""
    check_limit(sum(map(len, pieces)), MAX_SEGMENTS, "segments")
    pieces = [piece for piece in pieces if piece]
    if pieces and not np.abs(Curve.join(pieces).controls).max() < LARGEST:
        raise ShapeError(f"coordinates must be finite, and below {LARGEST:g}")
    extent = Curve.join(pieces).extent if pieces else 0.0
    pieces = [piece for piece in pieces if piece.extent > _GAPS[0] * extent]
    if not pieces:
        raise ShapeError("the drawing holds no outline")
    pieces = _distinct(pieces, extent, notices)
    ends = np.array([piece.controls[[0, -1], [0, 3]] for piece in pieces]).reshape(-1, 2)
    partners = _partners(ends, np.repeat([piece.extent for piece in pieces], 2), extent)
    rings: list[Curve] = []
    strays: list[Curve] = []
    seen = np.zeros(len(pieces), dtype=bool)
    for first in [*np.flatnonzero(partners < 0), *range(0, len(ends), 2)]:
        chain, entry = [], first
        while entry >= 0 and not seen[entry // 2]:
            seen[entry // 2] = True
            chain.append(pieces[entry // 2].reversed() if entry % 2 else pieces[entry // 2])
            entry = partners[entry ^ 1]
        if chain:
            (rings if entry >= 0 else strays).append(Curve.join(chain))
    gaps = np.linalg.norm(ends - ends[partners], axis=1) * (partners >= 0)
    if gaps.max() > _GAPS[0] * extent:
        notices.append(f"closed gaps of up to {gaps.max():.1g}, as at {place(ends[gaps.argmax()], extent)}")
    if strays:
        _check_strays(strays, rings, extent)
        notices.append(f"ignored {counted(len(strays), 'line')} outside any closed outline")
    return _distinct([ring.welded() for ring in rings], extent, notices)  # lines may retrace a polyline


def _distinct(pieces: list[Curve], extent: float, notices: list[str]) -> list[Curve]:
    """Without the pieces that were drawn twice, in either direction."""
    origin = pieces[0].controls[0, 0]
    found: dict[bytes, Curve] = {}
    for piece in pieces:
        # The odd scale keeps round coordinates from falling on the edge of a rounding step.
        steps = np.rint((piece.controls - origin) / extent * np.pi * 1e7).astype(int).reshape(-1, 2)
        found.setdefault(steps[np.lexsort(steps.T)].tobytes(), piece)
    if len(found) < len(pieces):
        notices.append(f"dropped {counted(len(pieces) - len(found), 'duplicate')} of other pieces")
    return list(found.values())


def _partners(ends: Floats, sizes: Floats, extent: float) -> Indices:
    """For each end (2i and 2i + 1 are those of piece i), the end that it joins, or -1."""
    partners, points = np.full(len(ends), -1), shapely.points(ends)
    closed = np.flatnonzero(np.abs(ends[::2] - ends[1::2]).max(axis=1) <= _GAPS[0] * extent)
    partners[2 * closed], partners[2 * closed + 1] = 2 * closed + 1, 2 * closed
    spurs = np.zeros(len(ends), dtype=bool)
    for gap in (*_GAPS, _GAPS[-1]):
        free = np.flatnonzero((partners < 0) & ~spurs)
        one, other = free[shapely.STRtree(points[free]).query(points[free], "dwithin", gap * extent)]
        # On a large sheet, a gap must also be small beside the pieces that it parts.
        small = shapely.distance(points[one], points[other]) <= 0.01 * np.maximum(sizes[one], sizes[other])
        one, other = one[small & (one != other)], other[small & (one != other)]
        choices = np.bincount(one, minlength=len(ends))
        plain = (choices[one] == 1) & (choices[other] == 1)
        partners[one[plain]] = other[plain]
        if gap == _GAPS[-1]:
            # Where three ends meet, one whose chain leads nowhere is no part of the outline.
            for loose in free[choices[free] == 0]:
                end = loose ^ 1
                while partners[end] >= 0:
                    end = partners[end] ^ 1
                spurs[end] = True
    if len(forks := one[~plain & ~spurs[one]]):
        raise ShapeError(
            f"three or more lines meet at {place(ends[forks[0]], extent)}, so the outline is ambiguous; "
            "remove those that are not part of it"
        )
    return partners


def _surround(strays: np.ndarray, outline: Curve) -> bool:
    """Whether lines lie all round the outline, as untrimmed sides do round a hole. Centre lines cross it."""
    inside = shapely.multipoints(outline.controls.reshape(-1, 2)).convex_hull
    return shapely.GeometryCollection(list(strays[~shapely.intersects(strays, inside)])).convex_hull.covers(
        inside
    )


def _check_strays(strays: list[Curve], rings: list[Curve], extent: float) -> None:
    """Refuse leftovers that may be an outline with a gap: without it, its holes would become the shape."""
    ends = np.array([stray.controls[[0, -1], [0, 3]] for stray in strays]).reshape(-1, 2)
    sizes = np.repeat([stray.extent for stray in strays], 2)
    hulls = shapely.convex_hull([shapely.multipoints(stray.controls.reshape(-1, 2)) for stray in strays])
    suspect = np.repeat(shapely.area(hulls) > 1e-6 * sizes[::2] ** 2, 2)
    points = shapely.points(ends)
    one, other = shapely.STRtree(points).query(points, "dwithin", 0.1 * sizes)
    directions = np.repeat(ends[1::2] - ends[::2], 2, axis=0) @ [1, 1j]
    turn = directions[one] * directions[other].conj()
    suspect[one[np.abs(turn.imag) > 0.1 * np.abs(turn)]] = True  # two lines that almost form a corner
    if not rings or suspect.any() or _surround(hulls, Curve.join(rings)):
        where = place(ends[np.argmax(sizes * (suspect + 1e-9))], extent)
        raise ShapeError(
            f"an outline is not closed: it has a loose end at {where}; close or remove it, "
            "or pick the layer or element with the outline by its name"
        )
