"""An SVG file's page and its visible shapes, as exact curves."""

import io
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import shapely
import svgelements as svg

from drumhead.geometry.curve import Curve, Floats
from drumhead.geometry.errors import MAX_RINGS, ShapeError, check_limit
from drumhead.geometry.formats import read_text
from drumhead.geometry.formats.svg_styles import simplify_styles

WHITE = "#ffffff"
_PIXELS = {"mm": 96 / 25.4, "cm": 96 / 2.54, "in": 96.0, "pt": 4 / 3, "pc": 16.0, "px": 1.0}
_LABEL = "{http://www.inkscape.org/namespaces/inkscape}label"
_LINK = "{http://www.w3.org/1999/xlink}href"


@dataclass(frozen=True)
class Element:
    paths: list[Curve]  # as drawn, so not all closed
    fill: str | None  # "#rrggbb"
    stroked: bool
    even_odd: bool
    names: tuple[str, ...]  # its id and label, and those of its groups
    cropped: bool  # whether a clip path or a mask hides some of it


@dataclass(frozen=True)
class Document:
    elements: list[Element]  # from the bottom up
    page: Floats  # (2, 2): two opposite corners
    bounded: bool  # whether the file states that page
    units: str | None
    unread: int  # texts and images


def parse(path: Path) -> Document:
    root = ElementTree.fromstring(read_text(path).strip())
    if _tag(root) != "svg":
        raise ShapeError(f"this is not SVG: its outermost element is <{_tag(root)}>")
    bounded = "viewBox" in root.attrib or all(side.units != "%" for side in _sides(root))
    page, scale, units = _take_page(root)
    simplify_styles(root)
    _prepare(root)
    # svgelements rounds the inches in a millimetre to 0.0393701, which this density undoes.
    density = 96 / (25.4 * 0.0393701) if units in ("mm", "cm") else 96
    source = io.BytesIO(ElementTree.tostring(root))
    document = svg.SVG.parse(source, reify=False, ppi=density, on_error="raise")
    unread = sum(isinstance(one, svg.Text | svg.Image) for one in document.elements())
    return Document(list(_elements(document, document, scale, (), ())), page * scale, bounded, units, unread)


def _tag(node: ElementTree.Element) -> str:
    return node.tag.rpartition("}")[2]


def _sides(root: ElementTree.Element) -> list[Any]:
    """The page's width and height. A style overrides an attribute, and "auto" states nothing."""
    stated = root.attrib | dict(re.findall(r"([\w-]+)\s*:\s*([^;]+)", root.get("style", "")))
    sides = [svg.Length(stated.get(side, "100%").strip()) for side in ("width", "height")]
    return [side if side.amount > 0 else svg.Length("100%") for side in sides]


def _take_page(root: ElementTree.Element) -> tuple[Floats, Floats, str | None]:
    """The page in user units, their size along x and y, and the unit of that size.

    The root is left without its view box, which svgelements would apply with rounding.
    """
    sides = _sides(root)
    units = next((side.units for side in sides if side.units in _PIXELS), None)
    pixels = np.array([side.amount * _PIXELS.get(side.units or "px", math.nan) for side in sides])
    view = svg.Viewbox(root.attrib.pop("viewBox", ""))
    corner, size, stretch = np.zeros(2), np.nan_to_num(pixels, nan=1000), np.ones(2)
    if view.width and view.height:
        corner, size = np.array([view.x, view.y]), np.array([view.width, view.height])
        if np.isfinite(pixels).any():
            fit = root.get("preserveAspectRatio", "")
            stretch *= (np.nanmax if "slice" in fit else np.nanmin)(pixels / size)
            if fit.strip() == "none" and np.isfinite(pixels).all():
                stretch = pixels / size
    for key in ("x", "y"):
        root.attrib.pop(key, None)
    root.set("style", re.sub(r"(?<![\w-])(width|height)\s*:[^;]*", "", root.get("style", "")))
    root.set("width", repr(float(size[0])))
    root.set("height", repr(float(size[1])))
    return np.array([corner, corner + size]), stretch / (_PIXELS[units] if units else stretch[0]), units


def _prepare(root: ElementTree.Element) -> None:
    """Rewrite what svgelements would misread: it draws templates, and applies only earlier styles."""
    nodes = list(root.iter())
    by_id = {node.get("id"): node for node in nodes}
    targets = {
        node: by_id.get(node.get("href", node.get(_LINK, ""))[1:]) for node in nodes if _tag(node) == "use"
    }
    sizes: dict[ElementTree.Element | None, int] = {None: 0}

    def size(node: ElementTree.Element | None) -> int:
        if node is not None and node not in sizes:
            sizes[node] = 1 + sum(map(size, node)) + size(targets.get(node))
        return sizes[node]

    check_limit(size(root), 2 * MAX_RINGS, "elements")
    for use, target in targets.items():
        if target is not None and _tag(target) == "symbol" and "viewBox" in target.attrib:
            frame = svg.SVG(
                {side: root.get(side) for side in ("width", "height")} | target.attrib | use.attrib
            )
            frame.render(ppi=96, width=float(root.attrib["width"]), height=float(root.attrib["height"]))
            use.set("transform", f"{use.get('transform', '')} {frame.viewbox_transform}")
            use.attrib.update(x="0", y="0")
    for node in nodes:
        # svgelements would stop at a stray character without a word, and keep half the outline.
        data = node.get({"path": "d", "polygon": "points", "polyline": "points"}.get(_tag(node), ""), "")
        if stray := re.search(r"[^-+.,\s\dEMZLHVCSQTA].{0,10}", data, re.IGNORECASE):
            raise ShapeError(f"the data of a <{_tag(node)}> cannot be read at {stray[0]!r}; export it again")
        if _tag(node) == "circle" and (radius := node.get("r", "")).endswith("%"):  # else drawn as an ellipse
            diagonal = math.hypot(float(root.attrib["width"]), float(root.attrib["height"]))
            node.set("r", repr(float(radius[:-1]) / 100 * diagonal / math.sqrt(2)))
        if _tag(node) in ("symbol", "marker", "mask"):
            group = ElementTree.Element("g", node.attrib)
            group.extend(node)
            node.clear()
            node.tag = "defs"
            node.append(group)
    root[:0] = [node for node in nodes if _tag(node) == "style"]


def _elements(
    group: Any, document: Any, scale: Floats, names: tuple[str, ...], clips: tuple[Any, ...]
) -> Iterator[Element]:
    for node in group:
        own = node.values.get("attributes", {})
        if str(own.get("opacity")).strip() in ("0", "0.0"):
            continue
        labels = (*names, *filter(None, (own.get("id"), own.get(_LABEL))))
        windows = (*clips, *_windows(node, own, document, scale))
        if isinstance(node, svg.Group | svg.Use):
            yield from _elements(node, document, scale, labels, windows)
        elif isinstance(node, svg.Shape) and (paths := _paths(node, node.transform, scale)):
            if node.values.get("visibility") in ("hidden", "collapse"):
                continue
            yield Element(
                paths,
                fill=_tone(node.fill) if _shows(node.fill) else None,
                stroked=_shows(node.stroke),
                even_odd=node.values.get("fill-rule") == "evenodd",
                names=labels,
                cropped=not all(window.covers(_hull(paths)) for window in windows),
            )


def _shows(color: Any) -> bool:
    return color is not None and color.value is not None and color.alpha > 0


def _tone(color: Any) -> str:
    """Tracing and colour conversion leave white a few levels off."""
    return WHITE if min(color.red, color.green, color.blue) >= 250 else color.hexrgb


def _hull(paths: list[Curve]) -> shapely.Geometry:
    return shapely.multilinestrings([shapely.linestrings(path.flatten(1e-3 * path.extent)) for path in paths])


def _windows(node: Any, own: dict[str, str], document: Any, scale: Floats) -> Iterator[shapely.Geometry]:
    """The regions outside which the node is hidden. Editors often clip to the page, to no effect."""
    if own.get("mask", "none") != "none":
        yield shapely.Polygon()
    if clip := document.get_element_by_url(own.get("clip-path", "")):
        shapes = [shape for shape in clip if isinstance(shape, svg.Shape)]
        paths = [path for shape in shapes for path in _paths(shape, shape.transform * node.transform, scale)]
        window = shapely.build_area(shapely.union_all(_hull([path.closed() for path in paths])))
        yield window.buffer(1e-4 * window.length)


def _paths(shape: Any, matrix: Any, scale: Floats) -> list[Curve]:
    """The subpaths. They are transformed as curves, because svgelements gets sheared arcs wrong."""
    linear = scale[:, None] * [[matrix.a, matrix.c], [matrix.b, matrix.d]]
    offset = scale * [float(svg.Length(shift).value(ppi=96)) for shift in (matrix.e, matrix.f)]
    shape.apply, transform, shape.transform = False, shape.transform, svg.Matrix()
    subpaths: list[list[Any]] = [[]]
    for segment in shape.segments():
        if not isinstance(segment, svg.Move):
            subpaths[-1].append(segment)
        if isinstance(segment, svg.Move | svg.Close):
            subpaths.append([])
    shape.transform = transform
    curves = [
        Curve.join([curve for kind, run in groupby(segments, type) for curve in _curves(kind, list(run))])
        for segments in subpaths
        if segments
    ]
    curves = [curve.straightened().transformed(linear, offset) for curve in curves]
    return [
        curve[np.ptp(curve.controls, axis=1).max(axis=1) > 1e-10 * curve.extent]
        for curve in curves
        if curve.extent
    ]


def _curves(kind: type, run: list[Any]) -> Iterator[Curve]:
    if kind is svg.CubicBezier:
        yield Curve.bezier([[(*s.start,), (*s.control1,), (*s.control2,), (*s.end,)] for s in run])
    elif kind is svg.QuadraticBezier:
        yield Curve.bezier([[(*s.start,), (*s.control,), (*s.end,)] for s in run])
    elif kind is svg.Arc:
        yield from map(_arc, run)
    else:
        yield Curve.polyline([(*run[0].start,), *((*line.end,) for line in run)])


def _arc(arc: Any) -> Curve:
    start, end, center = (np.array((*point,)) for point in (arc.start, arc.end, arc.center))
    if not arc.sweep:
        return Curve.polyline([start, end])
    sweep = arc.sweep
    if abs(abs(sweep) - math.pi) < 1e-6:
        # Half an ellipse: a square root has turned rounding errors into an offset of its centre.
        sweep, center = math.copysign(math.pi, sweep), (start + end) / 2
    turn = arc.get_rotation()
    axes = np.array([[math.cos(turn), -math.sin(turn)], [math.sin(turn), math.cos(turn)]]) * [arc.rx, arc.ry]
    first, last = np.linalg.solve(axes, np.stack([start - center, end - center], axis=1)).T @ [1, 1j]
    sweep += np.angle(last / first / np.exp(1j * sweep))  # its arccosine loses half the digits
    return Curve.arc((0, 0), 1, float(np.angle(first)), sweep).transformed(axes, center)
