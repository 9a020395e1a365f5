"""Outlines as files. A picture stays the right way up, so y is negated between SVG and the other formats."""

import io
import math
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from xml.sax.saxutils import escape

import numpy as np
import shapely

from drumhead.geometry.curve import Curve, Floats, subdivide
from drumhead.geometry.domain import Domain
from drumhead.geometry.errors import ShapeError

_FLATNESS = 1e-6  # of a ring's extent, in formats that have only lines


def write(domain: Domain, path: str | PathLike[str]) -> None:
    file = Path(path)
    if (writer := WRITERS.get(file.suffix.lower())) is None:
        raise ShapeError(f"{path}: an outline's file name must end in one of {' '.join(WRITERS)}")
    flip = domain.y_down != (writer is _svg)
    rings = [ring.transformed(np.diag([1, -1])).reversed() if flip else ring for ring in domain.rings]
    file.write_text(writer(domain, rings), encoding="utf-8")


def _csv(domain: Domain, rings: list[Curve]) -> str:
    unit = f" ({domain.units})" if domain.units else ""
    rows = [_text(point, ",") for ring in rings for point in ring.flatten(_FLATNESS * ring.extent)]
    return "\n".join([f"x{unit},y{unit}", *rows, ""])


def _wkt(domain: Domain, rings: list[Curve]) -> str:
    flat = Domain([ring.flatten(_FLATNESS * ring.extent) for ring in rings])
    return shapely.to_wkt(flat.geometry, rounding_precision=-1) + "\n"


def _svg(domain: Domain, rings: list[Curve]) -> str:
    points = np.concatenate([ring.flatten(1e-3 * ring.extent) for ring in rings])
    margin = 0.02 * np.ptp(points, axis=0).max()
    corner, size = points.min(axis=0) - margin, np.ptp(points, axis=0) + 2 * margin
    if domain.units in ("mm", "cm", "in", "pt", "pc", "px"):
        width, height = (f"{side!r}{domain.units}" for side in size.tolist())
    else:  # SVG has no such unit, so the numbers stay as they are, on a page of a handy size
        width, height = (repr(side) for side in (512 * size / size.max()).tolist())
    outlines = "\n".join(
        " ".join([f"M{_text(ring.controls[0, 0])}", *_commands(ring), "Z"]) for ring in rings
    )
    title = "".join(filter(str.isprintable, domain.name or ""))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="{_text(corner)} {_text(size)}">\n'
        + (f"<title>{escape(title)}</title>\n" if title else "")
        + f'<path fill-rule="evenodd" d="{outlines}"/>\n</svg>\n'
    )


def _commands(ring: Curve) -> list[str]:
    commands = []
    for index, (controls, weights) in enumerate(zip(ring.controls, ring.weights, strict=True)):
        if ring.straight[index]:
            commands.append(f"L{_text(controls[3])}")
        elif np.ptp(weights) < 1e-12 * weights[0]:
            commands.append(f"C{_text(controls[1:])}")
        elif ellipse := _ellipse(controls, weights):
            radii, angle, counterclockwise = ellipse
            commands.append(
                f"A{_text(radii)} {math.degrees(angle)!r} 0 {counterclockwise:d} {_text(controls[3])}"
            )
        else:  # SVG has no other rational curves; these cubics share their ends and tangents with it
            segments, t = subdivide(np.array([32]))
            spans = np.stack([t, t + 1 / 32], axis=1)
            ends, slopes = ring.at(segments + index, spans), ring.velocity(segments + index, spans) / 96
            cubics = np.stack([ends[:, 0] + slopes[:, 0], ends[:, 1] - slopes[:, 1], ends[:, 1]], axis=1)
            commands += [f"C{_text(cubic)}" for cubic in cubics]
    return commands


def _ellipse(controls: Floats, weights: Floats) -> tuple[Floats, float, bool] | None:
    """The radii, tilt and direction of the ellipse that a segment follows, if it does."""
    lifted = np.column_stack([controls - controls[0], np.ones(4)]) * weights[:, None]
    middle = (3 * lifted[1] - lifted[0]) / 2  # of the quadratic that this cubic would have been raised from
    scale = np.array([1, 1, 0]) * np.abs(lifted[:, :2]).max() + [0, 0, weights.max()]
    cosine = middle[2] / math.sqrt(weights[0] * weights[3])  # of half the sweep
    if (np.abs(middle - (3 * lifted[2] - lifted[3]) / 2) > 1e-7 * scale).any() or not 0 < cosine < 1:
        return None
    half = (controls[3] - controls[0]) / 2
    bulge, square = middle[:2] / middle[2] - half, 1 - cosine**2
    conjugate = np.stack([bulge * cosine / square, half / math.sqrt(square)], axis=1)
    axes, radii, _ = np.linalg.svd(conjugate)
    return radii, math.atan2(axes[1, 0], axes[0, 0]), bool(np.linalg.det(conjugate) > 0)


def _dxf(domain: Domain, rings: list[Curve]) -> str:
    import ezdxf

    from drumhead.geometry.formats.dxf import UNITS

    drawing = ezdxf.new(
        "R2010", units=next((code for code, unit in UNITS.items() if unit == domain.units), 0)
    )
    for ring in rings:
        if (bulges := _bulges(ring)) is not None:
            rows = np.column_stack([ring.controls[:, 0], bulges]).tolist()
            drawing.modelspace().add_lwpolyline(rows, format="xyb", close=True)
            continue
        # One NURBS with triple knots. A segment's weights may be scaled, so as to agree with the last one's.
        factors = np.cumprod([1, *(ring.weights[:-1, 3] / ring.weights[1:, 0])])
        weights = [ring.weights[0, 0], *(ring.weights[:, 1:] * factors[:, None]).ravel()]
        points = [ring.controls[0, 0].tolist(), *ring.controls[:, 1:].reshape(-1, 2).tolist()]
        knots = [0, *np.repeat(np.arange(len(ring) + 1), 3).tolist(), len(ring)]
        if np.ptp(weights):
            drawing.modelspace().add_rational_spline(points, weights, knots=knots)
        else:
            drawing.modelspace().add_open_spline(points, knots=knots)
    drawing.write(stream := io.StringIO())
    return stream.getvalue()


def _bulges(ring: Curve) -> Floats | None:
    """Each segment's bulge, if all are lines and circular arcs: the form that every CAD program takes."""
    bulges = np.zeros(len(ring))
    for index in np.flatnonzero(~ring.straight):
        ellipse = _ellipse(ring.controls[index], ring.weights[index])
        if ellipse is None or np.ptp(ellipse[0]) > 1e-9 * ellipse[0][0]:
            return None
        start, handle, _, end = ring.controls[index] @ [1, 1j]
        bulges[index] = math.tan(np.angle((end - start) / (handle - start)) / 2)
    return bulges


def _text(numbers: Floats, separator: str = " ") -> str:
    return separator.join(map(repr, (numbers.ravel() + 0.0).tolist()))


WRITERS: dict[str, Callable[[Domain, list[Curve]], str]] = {
    ".svg": _svg,
    ".dxf": _dxf,
    ".wkt": _wkt,
    ".csv": _csv,
}
