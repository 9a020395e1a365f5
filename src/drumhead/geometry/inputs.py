"""From whatever a caller passes as a shape to exactly closed rings."""

from collections.abc import Sequence
from os import PathLike
from typing import Any

import numpy as np
import shapely

from drumhead.geometry.curve import Curve, Floats
from drumhead.geometry.errors import LARGEST, MAX_RINGS, MAX_SEGMENTS, ShapeError, check_limit, counted, place

COINCIDENT = 1e-10  # of a ring's extent: points this close are one point
ROUNDING_GAP = 1e-6  # of a ring's extent: the widest gap in a curve that is closed unasked


def rings_of(shape: Any, notices: list[str]) -> tuple[list[Curve], list[bool] | None]:
    """The rings, and which of them are holes if the input says so. Repairs are added to `notices`."""
    outlines: Sequence[Any]
    holes = None
    if isinstance(shape, str | PathLike):
        raise ShapeError("a shape cannot be text or a path; read a file with Domain.read(path)")
    if isinstance(shape, list | tuple) and shape and all(isinstance(one, shapely.Geometry) for one in shape):
        shape = shapely.GeometryCollection(list(shape))
    if isinstance(shape, shapely.Geometry):
        outlines, holes = _outlines_of_geometry(shape)
    elif isinstance(shape, list | tuple) and shape and _is_outline(shape[0]):
        outlines = shape
    else:
        outlines = [shape]
    check_limit(len(outlines), MAX_RINGS, "outlines")
    curves = [outline if isinstance(outline, Curve) else _polygon(outline) for outline in outlines]
    segments = sum(map(len, curves))
    check_limit(segments, MAX_SEGMENTS, "vertices")
    rings = [_closed(curve, notices) for curve in curves]
    if repeats := segments - sum(map(len, rings)):
        notices.append(f"dropped {counted(repeats, 'repeated point')}")
    if not any(rings):
        raise ShapeError("the shape has no area: all its points coincide")
    if holes is not None:
        holes = [hole for hole, ring in zip(holes, rings, strict=True) if ring]
    return [ring for ring in rings if ring], holes


def _is_outline(item: Any) -> bool:
    if isinstance(item, list | tuple):
        return bool(item) and isinstance(item[0], list | tuple | np.ndarray)
    return isinstance(item, Curve) or getattr(item, "ndim", 0) == 2


def _outlines_of_geometry(geometry: shapely.Geometry) -> tuple[list[Floats | Curve], list[bool] | None]:
    parts = shapely.get_parts(geometry)
    while (shapely.get_type_id(parts) >= shapely.GeometryType.MULTIPOINT).any():
        parts = shapely.get_parts(parts)
    dimensions = np.where(shapely.is_empty(parts), -1, shapely.get_dimensions(parts))
    if dimensions.max(initial=-1) < 1:
        kind = "an empty geometry" if geometry.is_empty else f"a {geometry.geom_type}"
        raise ShapeError(f"{kind} has no area; a polygon or a closed line is needed")
    if geometry.has_z:
        planar_points(shapely.get_coordinates(geometry, include_z=True))
    if dimensions.max() == 2:
        if (dimensions == 1).any():
            raise ShapeError("the geometry mixes polygons and lines; keep only the polygons")
        rings, owners = shapely.get_rings(parts[dimensions == 2], return_index=True)
        return [shapely.get_coordinates(ring) for ring in rings], [False, *(owners[1:] == owners[:-1])]
    lines = parts[dimensions == 1]
    closed = shapely.is_closed(lines)
    merged = shapely.get_parts(shapely.line_merge(shapely.MultiLineString(list(lines[~closed]))))
    return [Curve.polyline(shapely.get_coordinates(line)) for line in (*lines[closed], *merged)], None


def planar_points(points: Floats) -> Floats:
    if np.ptp(points[:, 2]) > ROUNDING_GAP * np.ptp(points[:, :2], axis=0).max():
        raise ShapeError("the points are three-dimensional, with a z that varies; give only x and y")
    return points[:, :2]


def _polygon(vertices: Any) -> Curve:
    try:
        points = np.asarray(vertices)
        if points.ndim == 0:
            raise TypeError
        if points.dtype.kind == "c":
            points = np.stack([points.real, points.imag], axis=-1)
        points = points.astype(float, copy=False)
    except (TypeError, ValueError):
        raise ShapeError(
            "a shape must be (n, 2) numbers, a Shapely geometry, closed curves or a Domain, "
            f"and this {type(vertices).__name__} is none of them"
        ) from None
    if points.ndim != 2 or points.shape[1] not in (2, 3) or len(points) < 3:
        hint = "; transpose them" if points.ndim == 2 and len(points) == 2 < points.shape[1] else ""
        raise ShapeError(f"a polygon needs at least 3 points, as an (n, 2) array, not {points.shape}{hint}")
    check_limit(len(points), MAX_SEGMENTS + 1, "vertices")
    if not np.isfinite(points).all():
        row = np.flatnonzero(~np.isfinite(points).all(axis=1))[0]
        raise ShapeError(f"coordinates must be finite, but point {row + 1} is {tuple(points[row].tolist())}")
    if points.shape[1] == 3:
        points = planar_points(points)
    if points[0].tolist() != points[-1].tolist():
        points = np.concatenate([points, points[:1]])
    return Curve.polyline(points)


def _closed(curve: Curve, notices: list[str]) -> Curve:
    """The curve without rounding gaps or segments of no length. Nothing is left of a mere point."""
    if not curve:
        return curve
    controls, reach = curve.controls, np.abs(curve.controls).max()
    if not (np.isfinite(reach) and 0 < curve.weights.min() <= curve.weights.max() < np.inf):
        raise ShapeError("a curve's points must be finite, and its weights finite and positive")
    if reach > LARGEST or 0 < curve.extent < 1 / LARGEST:
        raise ShapeError(f"sizes must lie between {1 / LARGEST:g} and {LARGEST:g}; use other units")
    noise = COINCIDENT * curve.extent + 1e-15 * reach
    gaps = np.abs(controls[:, 3] - np.concatenate([controls[1:, 0], controls[:1, 0]]))
    widest = gaps.max()
    if widest > noise:
        where = place(controls[gaps.max(axis=1).argmax(), 3], curve.extent)
        if widest > ROUNDING_GAP * curve.extent:
            raise ShapeError(
                f"the outline is not closed: it has a gap of {widest:.3g} at {where}; close it, "
                "or chain its pieces with Curve.join"
            )
        notices.append(f"closed a gap of {widest:.1g} at {where}")
    long = np.abs(controls[:, 1:] - controls[:, :1]).max(axis=(1, 2)) > noise
    return curve if widest == 0 and long.all() else curve[long].welded()
