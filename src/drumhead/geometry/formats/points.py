"""Point lists: a row for each vertex. A ring ends on returning to its first point, and another may follow."""

import re
from pathlib import Path

import numpy as np

from drumhead.geometry.curve import Floats, Indices
from drumhead.geometry.domain import Domain
from drumhead.geometry.errors import ShapeError
from drumhead.geometry.formats import parsing, read_text
from drumhead.geometry.formats.table import Table, parse_table

_DEGREES = (("lon", "long", "lng", "longitude"), ("lat", "latitude"))
_AXES = ((("x", "xs", "easting"), ("y", "ys", "northing")), _DEGREES)
_COUNTERS = ("id", "index", "no", "nr", "number", "point", "node", "vertex")
_UNITS = ("nm", "um", "µm", "mm", "cm", "m", "km", "in", "ft", "px")
_FAILED_NUMBER = re.compile(r"(.*\W)?\d.*|nan|-?inf|n/?a|null|none|#.*|-|", re.IGNORECASE)


def read(path: Path, name: str | None, planar: bool) -> Domain:
    if path.suffix.lower() == ".npy":
        return _from_array(path)
    text = read_text(path)
    if re.search(r"(POLYGON|LINESTRING) ?Z? ?\(", text[:1000]):
        raise ShapeError("this is WKT and not a point list; give the file a name that ends in .wkt")
    return _from_table(parse_table(text), planar)


def _from_array(path: Path) -> Domain:
    with parsing("NumPy data"):
        points = np.array(np.load(path, mmap_mode="r", allow_pickle=False))
    if points.ndim == 2 and len(points) == 2:
        points = points.T
    if points.ndim == 2 and points.shape[1] in (2, 3) and len(points) > 2 and points.dtype.kind in "iuf":
        return Domain(_rings(points))
    return Domain(points)


def _from_table(table: Table, planar: bool) -> Domain:
    numeric = np.isfinite(table.numbers)
    rows = np.flatnonzero(numeric.sum(axis=1) >= 2)
    if len(rows) == 2 and len(filled := np.flatnonzero(numeric[rows].all(axis=0))) > 3:
        return Domain(_rings(table.numbers[rows][:, filled].T))  # a row of x, then a row of y
    if len(rows) < 3:
        raise ShapeError(f"a polygon needs at least 3 rows with an x and a y, but the file has {len(rows)}")
    columns = np.flatnonzero(numeric[rows].mean(axis=0) > 0.5)
    whole = np.flatnonzero(numeric[:, columns].all(axis=1))
    if len(columns) < 2 or not len(whole):
        raise ShapeError("the rows do not have their numbers in the same columns; give one x and y a row")
    if (
        table.cells[0] == ["0", "1"]
        and len(rows) > 4
        and all("." in "".join(row[:1]) for row in table.cells[1:])
    ):
        raise ShapeError("the first row, 0 and 1, may be a point or pandas' header; write 0.0,1.0 or x,y")
    axes, units = _axes(table, columns, whole)
    notices: list[str] = []
    points = table.numbers[_point_rows(table, axes, whole, notices)][:, axes]
    if units == "degrees" and not planar:
        from drumhead.geometry.formats.geographic import projected

        return Domain(projected(Domain(_rings(points), notices=notices).geometry), notices=notices)
    return Domain(_rings(_unfolded(points)), units=units if units in _UNITS else None, notices=notices)


def _axes(table: Table, columns: Indices, whole: Indices) -> tuple[list[int], str | None]:
    """The columns of x and y, and their unit, given the numeric columns and the rows that fill them."""
    width, first = len(table.cells[whole[0]]), table.numbers[whole, 0]
    labelled = not np.isfinite(first).any() or (np.diff(first) == 1).all()
    # R leaves out the heading of its row labels.
    headers = [[""] * bool(labelled and len(row) == width - 1) + row for row in table.cells[: whole[0]]]
    for header in reversed(headers):
        if len(header) <= width and (found := _named_axes(header)):
            return found
    axes = _unnamed_axes(table.numbers[whole], columns)
    if headers and (headers[-1][axes[0] :] or [""])[0].lower() in _COUNTERS and labelled:
        raise ShapeError("beside the index, only one column holds numbers; both x and y are needed")
    return axes, None


def _named_axes(header: list[str]) -> tuple[list[int], str | None] | None:
    """The columns headed x and y, and their unit, as in "x (mm)"."""
    words = dict(enumerate(re.findall(r"[^\W_]+", cell.lower()) for cell in header))
    for names in _AXES:
        found = [[at for at, parts in words.items() if set(parts) & set(axis)] for axis in names]
        if len(found[0]) == len(found[1]) == 1 and found[0] != found[1]:
            axes = [found[0][0], found[1][0]]
            x_unit, y_unit = (words[at][-1] if words[at][-1] in _UNITS else None for at in axes)
            if x_unit and y_unit and x_unit != y_unit:
                raise ShapeError(f"x is in {x_unit} but y is in {y_unit}; convert one of them")
            return axes, "degrees" if names is _DEGREES else x_unit or y_unit
    return None


def _unnamed_axes(numbers: Floats, columns: Indices) -> list[int]:
    """The two columns that are left without a constant, such as z, and a running index."""
    axes = columns.tolist()
    for step in (0, 1):
        for column in list(axes):
            if len(axes) > 2 and (np.diff(numbers[:, column]) == step).all():
                axes.remove(column)
    if len(axes) > 2:
        raise ShapeError(f"{len(axes)} columns could hold coordinates; head two of them x and y")
    return axes


def _point_rows(table: Table, axes: list[int], whole: Indices, notices: list[str]) -> Indices:
    """The rows that hold a point. Titles and footers are passed over, but never a mistyped point."""
    found = np.isfinite(table.numbers[:, axes]).sum(axis=1)
    is_point, rows = found == 2, np.arange(len(found))
    amid = (whole[0] <= rows) & (rows <= whole[-1])
    for row in np.flatnonzero(~(is_point & amid)):
        cells, line = table.cells[row], table.lines[row]
        pair = [cells[at] if at < len(cells) else "" for at in axes]
        shown = " ".join(cells).strip()[:60]
        if is_point[row]:
            # Numbers without an index are pandas' column names, ",0,1", or a row of totals.
            indexed = np.isfinite(table.numbers[whole[0], 0])
            is_point[row] = np.isfinite(table.numbers[row, 0]) or not indexed
        elif amid[row] and cells not in table.cells[: whole[0]]:  # a header may come again
            raise _mistyped(line, shown)
        elif any(pair) and all(map(_FAILED_NUMBER.fullmatch, pair)):
            is_title = len(cells) == 1 and (row < whole[0] or not found[row])  # or a count of the points
            if not is_title and (found[row] or not re.search(r"\d", shown)):
                raise _mistyped(line, shown)
        if not is_point[row] and (row > whole[0] or found[row]):
            notices.append(f"skipped line {line}, {shown!r}")
    return np.flatnonzero(is_point)


def _mistyped(line: int, shown: str) -> ShapeError:
    return ShapeError(f"line {line} should hold an x and a y, but reads {shown!r}; correct or remove it")


def _unfolded(points: Floats) -> Floats:
    """Lednicer's airfoil format gives two counts, and then both surfaces from the leading edge."""
    upper, lower = points[0]
    if upper % 1 == 0 and min(upper, lower) > 2 and upper + lower == len(points) - 1:
        top, bottom = points[1 : int(upper) + 1], points[int(upper) + 1 :]
        if (top[0] == bottom[0]).all():
            return np.concatenate([top[::-1], bottom[1:]])
    return points


def _rings(points: Floats) -> list[Floats]:
    rings, start, rows = [], 0, points.tolist()
    for index, row in enumerate(rows):
        returns = index >= start + 3 and row == rows[start] != rows[index - 1]
        if returns and len(set(map(tuple, rows[start:index]))) > 2:
            rings.append(points[start : index + 1])
        if rings and row == rings[-1][0].tolist() and (returns or index == start):
            start = index + 1
    rest = points[start:]
    if len(rest) > 2:
        return [*rings, rest]
    return rings if rings and (rest == points[0]).all() else [points]
