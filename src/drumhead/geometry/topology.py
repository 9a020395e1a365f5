"""Which rings bound parts and which bound holes, and what to do when they cross."""

import re
from typing import TypeAlias

import numpy as np
import shapely

from drumhead.geometry.arrangement import FLATNESS, Arrangement
from drumhead.geometry.curve import Curve, Mask
from drumhead.geometry.errors import ShapeError, place

Region: TypeAlias = shapely.Polygon | shapely.MultiPolygon

NEGLIGIBLE_AREA = 1e-5  # of the shape's: the most that undoing a crossing may add or remove
_NEGLIGIBLE_DEPTH = 1e-3  # of area over perimeter: the deepest slit that may be closed
_NO_AREA = "the shape has no area: its points lie on one line"


def assemble(
    rings: list[Curve], holes: list[bool] | None, notices: list[str]
) -> tuple[tuple[Curve, ...], Region]:
    """The rings with the region on their left, and that region flattened. Repairs are added to `notices`."""
    region, found = _nest(rings)
    if not region.is_valid:
        rings = _untangled(_oriented(rings, found if holes is None else np.array(holes)), region, notices)
        region, found = _nest(rings)
        if not region.is_valid:
            raise ShapeError(f"the outline touches or crosses itself near {_fault(region)}; part it there")
    elif holes is not None and (found != holes).any():
        index = int(np.argmax(found != holes))
        where = place(rings[index].controls[0, 0], rings[index].extent)
        if holes[index]:
            raise ShapeError(f"the hole at {where} lies outside its polygon or in another hole; remove it")
        raise ShapeError(f"the part at {where} overlaps another; merge them, as shapely.union_all does")
    if region.area <= 1e-13 * max(ring.extent for ring in rings) ** 2:
        raise ShapeError(_NO_AREA)
    return tuple(_oriented(rings, found)), region


def _oriented(rings: list[Curve], holes: Mask) -> list[Curve]:
    return [
        ring.reversed() if (ring.signed_area > 0) == hole else ring
        for ring, hole in zip(rings, holes.tolist(), strict=True)
    ]


def _nest(rings: list[Curve]) -> tuple[Region, Mask]:
    """The region, perhaps invalid, and which rings are holes: those inside an odd number of others."""
    borders = [shapely.linearrings(_at_least_triangle(ring)) for ring in rings]
    if len(rings) == 1:
        return shapely.polygons(borders[0]), np.zeros(1, dtype=bool)
    outlines = shapely.polygons(borders)
    areas = shapely.area(outlines)
    outer, inner = shapely.STRtree(shapely.point_on_surface(outlines)).query(outlines, predicate="contains")
    encloses = areas[outer] > areas[inner]
    outer, inner = outer[encloses], inner[encloses]
    depths = np.bincount(inner, minlength=len(rings))
    holes = depths % 2 == 1
    parts: dict[int, list[shapely.LinearRing]] = {index: [] for index in np.flatnonzero(~holes).tolist()}
    directly = holes[inner] & ~holes[outer]
    order = np.argsort(-areas[outer[directly]])  # so that a hole's smallest enclosure comes last
    for hole, shell in dict(zip(inner[directly][order], outer[directly][order], strict=True)).items():
        parts[shell].append(borders[hole])
    polygons = [shapely.Polygon(borders[shell], inside) for shell, inside in parts.items()]
    return polygons[0] if len(polygons) == 1 else shapely.MultiPolygon(polygons), holes


def _at_least_triangle(ring: Curve) -> np.ndarray:
    points = ring.flatten(FLATNESS * ring.extent)
    return points if len(points) > 3 else points[[0, 1, 1, 0]]


def _fault(region: Region) -> str:
    """Where GEOS finds the region invalid."""
    point = re.findall(r"\[(\S+) (\S+)\]", shapely.is_valid_reason(region))[0]
    return place(np.array(point, dtype=float), _extent(region))


def _extent(region: Region) -> float:
    left, bottom, right, top = region.bounds
    return max(right - left, top - bottom)


def _untangled(rings: list[Curve], region: Region, notices: list[str]) -> list[Curve]:
    """Oriented rings without their slivers and spikes. A crossing that matters is refused."""
    extent = _extent(region)
    crossing = (
        "the outline crosses itself near {}; check the order of its points, or merge parts that overlap"
    )
    try:
        pieces = Arrangement(rings, FLATNESS * np.array([ring.extent for ring in rings]), max_crossings=2000)
    except ShapeError:
        raise ShapeError(crossing.format(_fault(region))) from None
    faces, _, turns = pieces.windings(np.zeros(len(rings), dtype=int))
    areas = shapely.area(pieces.faces)
    if not len(faces):
        raise ShapeError(_NO_AREA)
    disputed = faces[turns != 1]
    if areas[disputed].sum() > NEGLIGIBLE_AREA * areas[faces].sum():
        worst = pieces.faces[disputed[areas[disputed].argmax()]]
        where = pieces.junction_on(worst)
        raise ShapeError(crossing.format(_fault(region) if where is None else place(where, extent)))
    kept = shapely.union_all(pieces.faces[faces[turns > 0]])
    # A wall of no width has no area, but a membrane clamped along it sounds quite different.
    interior = kept.buffer(-_NEGLIGIBLE_DEPTH * kept.area / kept.length)
    if interior.intersects(pieces.lines):
        where = shapely.get_coordinates(interior.intersection(pieces.lines))[0] + pieces.origin
        raise ShapeError(
            f"the outline runs along itself near {place(where, extent)}; give a slit some width, "
            "give a hole its own outline, or merge parts that share an edge"
        )
    share = areas[disputed].sum() / kept.area
    if share:
        notices.append(f"repaired a self-crossing near {_fault(region)} that held {share:.0e} of the area")
    else:
        notices.append(f"repaired the outline near {_fault(region)}, where it touched itself")
    return pieces.outline(kept)
