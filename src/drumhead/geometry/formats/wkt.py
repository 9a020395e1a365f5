"""Well-known text: one geometry, or several in a row, each perhaps with PostGIS's SRID."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import shapely

from drumhead.geometry.domain import Domain
from drumhead.geometry.errors import ShapeError
from drumhead.geometry.formats import Feature, parsing, read_text

_START = re.compile(r"(?:SRID=(\d+);\s*)?\b(?=[a-z]+\s*(?:(?:ZM|Z|M)\s*)?(?:\(|EMPTY))", re.IGNORECASE)


def features(path: Path, planar: bool) -> list[Feature]:
    geometries = list(_geometries(re.sub(r"(?m)^\s*(#|--).*", "", read_text(path))))
    if not geometries:
        raise ShapeError("this is not WKT, which reads like POLYGON ((0 0, 1 0, 0 1, 0 0))")
    return [
        Feature(str(number) if len(geometries) > 1 else None, partial(_domain, text, 0 if planar else srid))
        for number, (srid, text) in enumerate(geometries, start=1)
    ]


def _geometries(text: str) -> Iterator[tuple[int, str]]:
    """Each geometry's SRID, or 0, and text, without the quotes and column names of a database export."""
    end = 0
    while start := _START.search(text, end):
        depth, end = 0, len(text)
        for mark in re.compile(r"[()]|EMPTY", re.IGNORECASE).finditer(text, start.end()):
            depth += (mark[0] == "(") - (mark[0] == ")")
            if depth == 0:
                end = mark.end()
                break
        yield int(start[1] or 0), text[start.end() : end]


def _domain(text: str, srid: int) -> Domain:
    if re.search("CURVE|CIRCULARSTRING|MULTISURFACE", text, re.IGNORECASE):
        raise ShapeError("curved WKT types are not read; save the shape as DXF or SVG")
    with parsing("WKT"), np.errstate(invalid="ignore"):
        # "fix" closes rings whose first point is not repeated, but drops the ones it cannot mend.
        try:
            geometry = shapely.from_wkt(" ".join(text.split()))
        except shapely.errors.GEOSException:
            if (geometry := shapely.from_wkt(" ".join(text.split()), on_invalid="fix")) is None:
                raise
    if srid:
        from drumhead.geometry.formats.geographic import in_system

        return in_system(shapely.force_2d(geometry), f"EPSG:{srid}")
    return Domain(geometry)
