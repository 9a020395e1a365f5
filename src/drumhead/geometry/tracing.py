"""Polygons round the covered part of an image: true to its pixels, but without their staircase."""

from itertools import pairwise

import contourpy
import numpy as np
import shapely

from drumhead.geometry.curve import Floats, cross
from drumhead.geometry.errors import MAX_RINGS, MAX_SEGMENTS, check_limit


def trace(coverage: np.ndarray) -> list[Floats]:
    """The rings round where (rows, columns) shares from 0 to 1 exceed a half, in pixels."""
    inside = coverage > 0.5
    check_limit(int((inside[1:] != inside[:-1]).sum()), MAX_SEGMENTS, "pixels along the outline")
    rows, columns = (np.flatnonzero(coverage.any(axis=axis)) for axis in (1, 0))
    window = np.pad(coverage[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1], 1)
    # Just above a half, so that pixels which meet only at a corner stay apart.
    lines = contourpy.contour_generator(z=window, line_type="Separate").lines(0.5 + 1e-7)
    check_limit(len(lines), MAX_RINGS, "outlines")
    contours = [np.asarray(line).round(5) + np.array([columns[0], rows[0]]) - 0.5 for line in lines]
    # Without anti-aliasing, a straight edge becomes steps that stray half a pixel to either side.
    smooth = np.count_nonzero((window > 0.05) & (window < 0.95)) > sum(map(len, contours)) / 4
    tolerances = np.full(len(contours), 0.4 if smooth else 0.95)
    rings = [_fitted(contour, tolerance) for contour, tolerance in zip(contours, tolerances, strict=True)]
    while len(faulty := [index for index in _faulty(rings, contours) if tolerances[index]]):
        for index in faulty:
            tolerances[index] = tolerances[index] * 0.6 if tolerances[index] > 0.2 else 0
            rings[index] = _fitted(contours[index], tolerances[index])
    return rings


def _faulty(rings: list[Floats], contours: list[Floats]) -> list[int]:
    """The rings that fitting made cross something, or robbed of much area."""
    lines = np.array([shapely.linearrings(ring) for ring in rings])
    traced = shapely.area([shapely.polygons(contour) for contour in contours])
    # A contour cuts an eighth of a pixel off each corner, which fitting restores.
    faulty = np.abs(shapely.area(shapely.polygons(lines)) - traced) > 0.02 * traced + 0.51
    one, other = shapely.STRtree(lines).query(lines, predicate="intersects")
    faulty[one[one != other]] = True
    return np.flatnonzero(faulty | ~shapely.is_simple(lines)).tolist()


def _fitted(contour: Floats, tolerance: float) -> Floats:
    """Least-squares lines between Douglas-Peucker's points, which alone would shrink convex shapes."""
    points = contour[:-1]
    farthest = np.linalg.norm(points - points.mean(axis=0), axis=1).argmax()
    points = np.concatenate([points[farthest:], points[: farthest + 1]])
    numbered = shapely.linestrings(*points.T, np.arange(len(points)))
    simple = shapely.simplify(numbered, tolerance, preserve_topology=False)
    breaks = shapely.get_coordinates(simple, include_z=True)[:, 2].astype(int)
    if len(breaks) < 4:
        return contour
    if not tolerance:
        return points[breaks]
    centers, directions = np.array(
        [_line(points[start : stop + 1]) for start, stop in pairwise(breaks)]
    ).transpose(1, 0, 2)

    # Each vertex is where two lines meet or, if that is far off, between its feet on them.
    near, before, ahead = points[breaks[:-1]], np.roll(centers, 1, axis=0), np.roll(directions, 1, axis=0)
    feet = [
        c + d * ((near - c) * d).sum(axis=1, keepdims=True)
        for c, d in ((centers, directions), (before, ahead))
    ]
    with np.errstate(divide="ignore", invalid="ignore"):
        meetings = before + ahead * (cross(centers - before, directions) / cross(ahead, directions))[:, None]
    reach = np.where(np.abs(cross(ahead, directions)) > 0.3, 2.0, 1.0)
    close = np.linalg.norm(meetings - near, axis=1) < reach
    return np.where(close[:, None], meetings, np.mean(feet, axis=0))


def _line(run: Floats) -> tuple[Floats, Floats]:
    """A point and a direction. The run's ends are left out: they may lie round a corner."""
    inner = run[1:-1] if len(run) > 4 else run
    center = inner.mean(axis=0)
    angle = np.angle((((inner - center) @ [1, 1j]) ** 2).sum()) / 2
    return center, np.array([np.cos(angle), np.sin(angle)])
