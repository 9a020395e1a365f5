"""A bounded planar region whose boundary keeps its curves."""

from collections.abc import Sequence
from functools import cached_property
from typing import Self, TypeAlias

import numpy as np
import shapely
from numpy.typing import ArrayLike

from drumhead.geometry.curve import Curve, Floats

FLATNESS = 2e-5  # of a ring's extent: how closely `Domain.geometry` follows a curve


class ShapeError(ValueError):
    """The input does not describe a valid planar shape."""


class Domain:
    """One or several parts, each with any number of holes.

    Build it from (n, 2) vertices, a Shapely geometry, a closed `Curve`, or a sequence of closed
    curves, of which those inside an odd number of others bound holes.
    """

    rings: tuple[Curve, ...]  # closed, with the region on their left
    geometry: shapely.Polygon | shapely.MultiPolygon  # the same region, with curves flattened

    def __init__(
        self, shape: "Shape", *, name: str | None = None, units: str | None = None, notices: Sequence[str] = ()
    ) -> None:
        self.name, self.units, self.notices = name, units, tuple(notices)
        self.rings, self.geometry = _nest(_rings_of(shape))

    @classmethod
    def of(cls, shape: "Shape") -> "Domain":
        """The shape itself if it is a `Domain` already."""
        return shape if isinstance(shape, Domain) else cls(shape)

    @cached_property
    def boundary(self) -> Curve:
        """The segments of all rings, in order."""
        return Curve.join(self.rings)

    @cached_property
    def area(self) -> float:
        return sum(ring.signed_area for ring in self.rings)

    @cached_property
    def perimeter(self) -> float:
        return float(np.linalg.norm(self.boundary.quadrature()[1], axis=-1).sum())

    @property
    def parts(self) -> int:
        return sum(ring.signed_area > 0 for ring in self.rings)

    @property
    def holes(self) -> int:
        return len(self.rings) - self.parts

    def transformed(self, matrix: ArrayLike, offset: ArrayLike = 0.0) -> Self:
        """The image under x -> matrix @ x + offset."""
        return type(self)([ring.transformed(matrix, offset) for ring in self.rings], name=self.name)


Shape: TypeAlias = Domain | shapely.Geometry | Curve | Sequence[Curve] | ArrayLike


def _rings_of(shape: Shape) -> list[Curve]:
    if isinstance(shape, Domain):
        return list(shape.rings)
    if isinstance(shape, Curve):
        return [shape]
    if isinstance(shape, shapely.Geometry):
        rings = shapely.get_rings(shapely.get_parts(shape))
        return [_polygon(shapely.get_coordinates(ring)) for ring in rings]
    if isinstance(shape, Sequence) and isinstance(shape[0], Curve):
        return list(shape)
    return [_polygon(np.asarray(shape, dtype=float))]


def _polygon(vertices: Floats) -> Curve:
    closed = np.concatenate([vertices, vertices[:1]])
    distinct = np.concatenate([[True], (closed[1:] != closed[:-1]).any(axis=1)])
    return Curve.polyline(closed[distinct])


def _nest(rings: list[Curve]) -> tuple[tuple[Curve, ...], shapely.Polygon | shapely.MultiPolygon]:
    """Orient each ring by how many others enclose it, and check that no two segments cross."""
    outlines = [
        shapely.Polygon(ring.flatten(FLATNESS * np.ptp(ring.controls, axis=(0, 1)).max())[:-1]) for ring in rings
    ]
    inner, outer = shapely.STRtree(outlines).query(outlines, predicate="within")
    depths = np.bincount(inner) - 1
    parts = {index: [] for index in np.flatnonzero(depths % 2 == 0)}
    for hole, shell in zip(inner, outer, strict=True):
        if depths[hole] % 2 and depths[shell] == depths[hole] - 1:
            parts[shell].append(outlines[hole].exterior)
    polygons = [shapely.Polygon(outlines[shell].exterior, holes) for shell, holes in parts.items()]
    geometry = polygons[0] if len(polygons) == 1 else shapely.MultiPolygon(polygons)
    if not geometry.is_valid:
        raise ShapeError(shapely.is_valid_reason(geometry))
    oriented = tuple(
        ring if (ring.signed_area > 0) == (depth % 2 == 0) else ring.reversed()
        for ring, depth in zip(rings, depths, strict=True)
    )
    return oriented, geometry
