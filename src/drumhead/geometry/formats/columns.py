"""What the columns of a point list hold, from their headings or else from their numbers."""

import re
from dataclasses import dataclass

import numpy as np

from drumhead.geometry.curve import Floats, Indices
from drumhead.geometry.errors import ShapeError
from drumhead.geometry.formats.table import Table
from drumhead.geometry.units import unit_named

_PLANAR = ({"x", "xs", "easting"}, {"y", "ys", "northing"})
_DEGREES = ({"lon", "long", "lng", "longitude"}, {"lat", "latitude"})
_ANGLES = {"theta", "phi", "angle", "\u03b8", "\u03c6"}
_RINGS = {"ring", "part", "path", "polygon", "contour", "loop", "outline", "hole", "shape"}
_COUNTERS = ("id", "index", "no", "nr", "number", "point", "node", "vertex")


@dataclass(frozen=True)
class Columns:
    axes: list[int]  # x and y
    units: str | None = None
    degrees: bool = False  # longitude and latitude
    height: int | None = None  # z
    rings: tuple[int, ...] = ()  # labels that change where another outline starts


def columns_of(table: Table, numeric: Indices, whole: Indices) -> Columns:
    """Given the columns that hold numbers, and the rows that fill them."""
    width, first = len(table.cells[whole[0]]), table.numbers[whole, 0]
    labelled = not np.isfinite(first).any() or (np.diff(first) == 1).all()
    # R leaves out the heading of its row labels.
    headers = [[""] * bool(labelled and len(row) == width - 1) + row for row in table.cells[: whole[0]]]
    for header in reversed(headers):
        if len(header) <= width and (found := _named(header, headers[-1], numeric)):
            return found
    axes = _unnamed(table.numbers[whole], numeric)
    if headers and len(headers[-1]) == width and any(_words(headers[-1][at]) & _ANGLES for at in axes):
        raise ShapeError("the columns are headed as polar coordinates; convert them to x and y")
    if headers and (headers[-1][axes[0] :] or [""])[0].lower() in _COUNTERS and labelled:
        raise ShapeError("beside the index, only one column holds numbers; both x and y are needed")
    return Columns(axes)


def _named(header: list[str], last: list[str], numeric: Indices) -> Columns | None:
    """The columns headed x and y. Their unit is there, as in "x (mm)", or in the `last` row of headings."""

    def headed(names: set[str]) -> list[int]:
        return [at for at, cell in enumerate(header) if _words(cell) & names]

    for names in (_PLANAR, _DEGREES):
        x, y = map(headed, names)
        if len(x) == len(y) == 1 and x != y:
            rings = tuple(at for at in headed(_RINGS) if at not in x + y)
            if names is _DEGREES:
                return Columns(x + y, degrees=True, rings=rings)
            x_unit, y_unit = (_unit(header[at]) or _unit("".join(last[at : at + 1])) for at in x + y)
            if x_unit and y_unit and x_unit != y_unit:
                raise ShapeError(f"x is in {x_unit} but y is in {y_unit}; convert one of them")
            height = next((at for at in headed({"z"}) if at in numeric), None)
            return Columns(x + y, x_unit or y_unit, height=height, rings=rings)
    return None


def _words(heading: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", heading.lower()))


def _unit(heading: str) -> str | None:
    """All that is in brackets, or else the last word: "x (1e-3 m)" is not in metres."""
    bracketed = re.search(r"[(\[](?:in )?(.*?)\.?[)\]]", heading)
    unit = unit_named(bracketed[1] if bracketed else re.split(r"[\s_/.,-]", heading)[-1])
    return None if unit in ("pt", "pc") and not bracketed else unit  # "x_pt" is the x of a point


def _unnamed(numbers: Floats, numeric: Indices) -> list[int]:
    """The two columns that are left without a constant, such as z, and a running index."""
    axes = numeric.tolist()
    for step in (0, 1):
        for column in list(axes):
            if len(axes) > 2 and (np.diff(numbers[:, column]) == step).all():
                axes.remove(column)
    if len(axes) > 2:
        raise ShapeError(f"{len(axes)} columns could hold coordinates; head two of them x and y")
    return axes
