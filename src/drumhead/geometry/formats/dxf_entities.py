"""DXF entities as exact curves."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from ezdxf.entities import Arc, Ellipse, Line, Spline
from ezdxf.math import Matrix44, Vec3

from drumhead.geometry.curve import Curve, Floats
from drumhead.geometry.errors import ShapeError

OUTLINES = ("LINE", "ARC", "CIRCLE", "ELLIPSE", "SPLINE", "LWPOLYLINE", "POLYLINE")
_FRAME_VERTEX = 16  # flags a control point that a smoothed polyline does not pass through


def curves_of(entity: Any, matrix: Matrix44) -> Iterator[Curve]:
    """The entity's curves in the drawing's x and y, given the matrix that places its block."""
    dxf, kind = entity.dxf, entity.dxftype()
    if kind == "LINE":
        yield Curve.polyline(_flat([dxf.start, dxf.end], matrix))
    elif kind == "SPLINE":
        yield _spline(entity, matrix)
    elif kind == "ELLIPSE":
        arc = Curve.arc((0, 0), 1, dxf.start_param, _sweep(dxf.start_param, dxf.end_param))
        yield _mapped(arc, dxf.center, dxf.major_axis, entity.minor_axis, matrix)
    elif kind == "POLYLINE" and not entity.is_2d_polyline:
        if not entity.is_3d_polyline:
            raise ShapeError("the drawing holds a mesh; export its outline as lines or polylines")
        points = [vertex.dxf.location for vertex in entity.vertices if not vertex.dxf.flags & _FRAME_VERTEX]
        if points:
            yield Curve.polyline(_flat(points + points[: entity.is_closed], matrix))
    else:
        # These lie in a plane of their own, which is upside down once they have been mirrored.
        plane = entity.ocs()
        for curve in _in_own_plane(entity):
            yield _mapped(curve, Vec3(), plane.ux, plane.uy, matrix)


def _spline(entity: Any, matrix: Matrix44) -> Curve:
    from drumhead.geometry.splines import loop_through, spline

    if entity.closed and not entity.control_point_count():  # ezdxf would fit an open curve
        loop = loop_through(_flat(entity.fit_points, Matrix44()))
        return _mapped(loop, Vec3(), Vec3(1, 0), Vec3(0, 1), matrix)
    tool = entity.construction_tool()
    return spline(tool.knots(), _flat(tool.control_points, matrix), tool.weights() or 1.0, tool.degree)


def _in_own_plane(entity: Any) -> Iterator[Curve]:
    dxf, kind = entity.dxf, entity.dxftype()
    if kind == "CIRCLE":
        yield Curve.arc(dxf.center.xyz[:2], abs(dxf.radius))
    elif kind == "ARC":
        start, end = math.radians(dxf.start_angle), math.radians(dxf.end_angle)
        if start != end:
            yield Curve.arc(dxf.center.xyz[:2], abs(dxf.radius), start, _sweep(start, end))
    elif kind == "LWPOLYLINE":
        yield from _bulged(entity.get_points("xyb"), entity.closed)
    elif kind == "POLYLINE":
        vertices = [
            vertex.format("xyb") for vertex in entity.vertices if not vertex.dxf.flags & _FRAME_VERTEX
        ]
        yield from _bulged(vertices, entity.is_closed)
    else:
        for path in entity.paths:
            if hasattr(path, "vertices"):
                yield from _bulged(path.vertices, closed=True)
            for edge in getattr(path, "edges", ()):
                yield from curves_of(_entity_of(edge), Matrix44())


def _entity_of(edge: Any) -> Any:
    """A hatch's edge as the entity that draws it."""
    match edge.EDGE_TYPE:
        case "LineEdge":
            return Line.new(dxfattribs={"start": edge.start, "end": edge.end})
        case "ArcEdge":
            keys = ("center", "radius", "start_angle", "end_angle")
            return Arc.new(dxfattribs={key: getattr(edge, key) for key in keys})
        case "EllipseEdge":
            return Ellipse.new().apply_construction_tool(edge.construction_tool())
    return Spline.new().apply_construction_tool(edge.construction_tool())


def _sweep(start: float, end: float) -> float:
    """Counterclockwise. Ends that agree to within rounding mean a full turn."""
    sweep = (end - start) % math.tau
    return math.tau if min(sweep, math.tau - sweep) < 1e-9 or abs(end - start - math.tau) < 1e-5 else sweep


def _bulged(vertices: Any, closed: bool) -> Iterator[Curve]:
    """A polyline of (x, y, bulge), where a bulge is the tangent of a quarter of the next arc's sweep."""
    rows = np.array([*vertices, *list(vertices)[:closed]], dtype=float).reshape(-1, 3)
    points, curves, done = rows[:, :2], [], 0
    if len(points) < 2:
        return
    for index in np.flatnonzero(np.abs(rows[:-1, 2]) > 1e-8).tolist():
        bulge, chord = rows[index, 2], points[index + 1] - points[index]
        center = chord / 2 + np.array([-chord[1], chord[0]]) * (1 - bulge**2) / (4 * bulge)
        arc = Curve.arc(center, math.hypot(*center), math.atan2(-center[1], -center[0]), 4 * math.atan(bulge))
        curves += [Curve.polyline(points[done : index + 1]), arc.transformed(np.eye(2), points[index])]
        done = index + 1
    yield Curve.join([*curves, Curve.polyline(points[done:])])


def _flat(points: Any, matrix: Matrix44) -> Floats:
    placed = np.array([point.xyz for point in matrix.transform_vertices(Vec3.generate(points))])
    spread = np.ptp(placed, axis=0)
    if spread[2] > 1e-4 * spread.max() + 1e-12 * np.abs(placed).max():
        raise ShapeError("the drawing is not parallel to the xy plane; flatten it, or export a plan view")
    return placed[:, :2]


def _mapped(curve: Curve, origin: Vec3, x_axis: Vec3, y_axis: Vec3, matrix: Matrix44) -> Curve:
    offset = _flat([origin, origin + x_axis, origin + y_axis], matrix)[0]
    axes = np.array([matrix.transform_direction(axis).xyz[:2] for axis in (x_axis, y_axis)])
    return curve.transformed(axes.T, offset)
