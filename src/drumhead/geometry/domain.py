"""A bounded planar region whose boundary keeps its curves."""

from collections.abc import Sequence
from functools import cached_property
from os import PathLike
from typing import Self, TypeAlias

import numpy as np
import shapely
from numpy.typing import ArrayLike

from drumhead.geometry.arrangement import FLATNESS
from drumhead.geometry.curve import Curve
from drumhead.geometry.errors import ShapeError, counted
from drumhead.geometry.inputs import rings_of
from drumhead.geometry.topology import assemble
from drumhead.geometry.units import unit_named

__all__ = ["FLATNESS", "Domain", "Shape", "ShapeError"]


class Domain:
    """One or several parts, each with any number of holes.

    Build it from (n, 2) vertices, a Shapely geometry, a closed `Curve`, or a list of vertex arrays or
    closed curves, of which those inside an odd number of others bound holes. Faults that cannot
    matter are repaired and listed in `notices`. Any other raises `ShapeError`.
    """

    rings: tuple[Curve, ...]  # closed, with the region on their left; they may touch at points
    geometry: shapely.Polygon | shapely.MultiPolygon  # the same region, flattened to within FLATNESS
    name: str | None
    units: str | None  # of length, if known
    notices: tuple[str, ...]  # what was repaired or assumed
    y_down: bool  # whether pictures should have y pointing down, as in SVG and images

    def __init__(
        self,
        shape: "Shape",
        *,
        name: str | None = None,
        units: str | None = None,
        notices: Sequence[str] = (),
        y_down: bool = False,
    ) -> None:
        remarks = list(notices)
        if isinstance(shape, Domain):
            self.rings, self.geometry = shape.rings, shape.geometry
            name, units, y_down = name or shape.name, units or shape.units, y_down or shape.y_down
            remarks += shape.notices
        else:
            self.rings, self.geometry = assemble(*rings_of(shape, remarks), remarks)
        self.name, self.notices, self.y_down = name, tuple(remarks), y_down
        self.units = units and (unit_named(units) or units)

    @classmethod
    def of(cls, shape: "Shape") -> "Domain":
        """The shape itself if it is a `Domain` already."""
        return shape if isinstance(shape, Domain) else cls(shape)

    @staticmethod
    def read(path: str | PathLike[str], name: str | None = None, planar: bool = False) -> "Domain":
        """The shape in a point list, WKT, GeoJSON, SVG, DXF or image file.

        `name` picks a GeoJSON feature, a DXF layer or an SVG element. Longitudes and latitudes are
        projected to metres, unless `planar` says that they are plain x and y.
        """
        from drumhead.geometry.formats import read_one

        return read_one(path, name=name, planar=planar)

    @staticmethod
    def read_all(path: str | PathLike[str], planar: bool = False) -> list["Domain"]:
        """One domain for each of the file's features."""
        from drumhead.geometry.formats import features

        return [feature.domain() for feature in features(path, planar=planar)]

    def write(self, path: str | PathLike[str]) -> None:
        """Save the outline as .svg or .dxf, which keep curves, or as .wkt or .csv."""
        from drumhead.geometry.formats.writers import write

        write(self, path)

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

    def transformed(self, matrix: ArrayLike, offset: ArrayLike = 0.0, *, units: str | None = None) -> Self:
        """The image under x -> matrix @ x + offset, in the same units unless others are named."""
        rings = [ring.transformed(matrix, offset) for ring in self.rings]
        return type(self)(rings, name=self.name, units=units or self.units, y_down=self.y_down)

    def summary(self) -> str:
        """Such as "1 part, 2 holes, area 3.5 mm^2"."""
        area = f"area {self.area:.6g}" + (f" {self.units}^2" if self.units else "")
        return f"{counted(self.parts, 'part')}, {counted(self.holes, 'hole')}, {area}"

    def __repr__(self) -> str:
        return f"<Domain{f' {self.name!r}' if self.name else ''}: {self.summary()}>"


Shape: TypeAlias = Domain | shapely.Geometry | Curve | Sequence[Curve] | ArrayLike
