"""SVG drawings: the region that the filled shapes cover, or that the unfilled outlines enclose."""

from itertools import compress
from pathlib import Path

import numpy as np
import shapely

from drumhead.geometry.chains import close_up
from drumhead.geometry.curve import Curve
from drumhead.geometry.domain import Domain
from drumhead.geometry.errors import ShapeError, counted
from drumhead.geometry.formats import listed, parsing
from drumhead.geometry.formats.svg_document import WHITE, Document, Element, parse
from drumhead.geometry.inputs import rings_of
from drumhead.geometry.painting import Fill, paint


def read(path: Path, name: str | None, planar: bool) -> Domain:
    with parsing("SVG"):
        document = parse(path)
    elements = document.elements
    if name is not None:
        elements = [one for one in elements if str(name).casefold() in map(str.casefold, one.names)]
        if not elements:
            names = list(dict.fromkeys(label for one in document.elements for label in one.names))
            raise ShapeError(
                f"no element is named {name!r}; the ids and labels are {listed([*names]) or 'none'}"
            )
    return _domain(document, elements)


def _domain(document: Document, elements: list[Element]) -> Domain:
    notices = [f"ignored {counted(document.unread, 'text or image element')}"] if document.unread else []
    elements = [one for one in elements if one.fill or one.stroked] or elements
    if not elements:
        raise ShapeError("the drawing has no visible path or shape; convert any text or image to paths")
    if document.bounded:
        elements = _on_page(elements, shapely.box(*document.page.ravel()), notices)
    if any(one.cropped for one in elements):
        raise ShapeError("a clip path or a mask hides part of the drawing; apply or release it in an editor")
    paper = WHITE
    if _is_background(document, elements):
        paper, elements = elements[0].fill or paper, elements[1:]
        notices.append("took the rectangle that fills the page for a background")

    solids = [one for one in elements if one.fill and any(map(_encloses, one.paths))]
    # Shapes in the paper's colour erase those below. With nothing else, they are the drawing.
    if not any(one.fill != paper for one in solids):
        paper, solids = "", [one for one in solids if not one.stroked]
    filled = set(map(id, solids))
    strokes = [path for one in elements if id(one) not in filled for path in one.paths]
    rings = []
    if solids:
        rings = paint([Fill(_rings(one), one.even_odd, erases=one.fill == paper) for one in solids])
        if erasers := sum(one.fill == paper for one in solids):
            notices.append(f"cut out {counted(erasers, 'shape')} in the background's colour")
        if (colours := len({one.fill for one in solids} - {paper})) > 1:
            notices.append(f"merged shapes of {colours} colours; only the background's colour cuts holes")
        strokes = _apart(strokes, Domain(rings).geometry, notices) if strokes else []
    if strokes:
        rings += close_up(strokes, notices)
    return Domain(rings, units=document.units, notices=notices, y_down=True)


def _on_page(elements: list[Element], page: shapely.Polygon, notices: list[str]) -> list[Element]:
    """Without the scraps that editors leave beside the page, unless there is nothing else."""
    curves = [Curve.join(one.paths) for one in elements]
    hulls = shapely.convex_hull([shapely.multipoints(curve.controls.reshape(-1, 2)) for curve in curves])
    shown = shapely.intersects(hulls, page)
    if shown.all() or not shown.any():
        return elements
    notices.append(f"ignored {counted(int((~shown).sum()), 'shape')} outside the page")
    return list(compress(elements, shown))


def _encloses(path: Curve) -> bool:
    return len(path) > 1 or not path.straight[0]


def _rings(element: Element) -> list[Curve]:
    """A fill closes every subpath, whether or not it ends in Z."""
    return rings_of([path.closed() for path in element.paths if _encloses(path)], [])[0]


def _is_background(document: Document, elements: list[Element]) -> bool:
    """Whether the lowest shape covers the page, and is not just a plate with white holes."""
    first, *others = elements
    path = first.paths[0]
    if not (first.fill and others and len(first.paths) == 1 and len(path) <= 4 and path.straight.all()):
        return False
    corners = path.flatten(0)
    page = shapely.box(*document.page.ravel())
    if len(corners) < 4 or not shapely.Polygon(corners).buffer(1e-3 * path.extent).covers(page):
        return False
    return first.fill == WHITE or any(one.fill not in (None, WHITE, first.fill) for one in others)


def _apart(strokes: list[Curve], region: shapely.Geometry, notices: list[str]) -> list[Curve]:
    """The closed outlines that are further parts. Other lines only decorate or frame the filled shapes."""
    shapely.prepare(region)
    kept = []
    for path in strokes:
        points = path.flatten(1e-3 * path.extent)
        closed = len(points) > 3 and np.abs(points[0] - points[-1]).max() < 1e-4 * path.extent
        if closed and not region.intersects(shapely.Polygon(points)):
            kept.append(path)
    if len(kept) < len(strokes):
        notices.append(f"ignored {counted(len(strokes) - len(kept), 'unfilled line')} beside filled shapes")
    return kept
