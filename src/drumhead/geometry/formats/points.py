"""Point lists: a row for each vertex. A ring ends on returning to its first point, and another may follow."""

import re
from pathlib import Path

import numpy as np

from drumhead.geometry.curve import Floats, Indices
from drumhead.geometry.domain import Domain
from drumhead.geometry.errors import ShapeError
from drumhead.geometry.formats import parsing, read_text
from drumhead.geometry.formats.columns import Columns, columns_of
from drumhead.geometry.formats.table import Table, parse_table
from drumhead.geometry.inputs import planar_points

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
    if points.ndim == 2 and min(points.shape) > 3:
        raise ShapeError(f"this array is {points.shape}, not (n, 2) points; save a mask as a PNG image")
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
    meaning = columns_of(table, columns, whole)
    notices: list[str] = []
    rings = _outlines(table, meaning, _point_rows(table, meaning.axes, whole, notices))
    if meaning.degrees and not planar:
        from drumhead.geometry.formats.geographic import projected

        return Domain(projected(Domain(rings, notices=notices).geometry), notices=notices)
    return Domain(rings, units=meaning.units, notices=notices)


def _outlines(table: Table, columns: Columns, rows: Indices) -> list[Floats]:
    points = table.numbers[rows][:, columns.axes]
    if columns.height is not None:
        heights = table.numbers[rows, columns.height]
        planar_points(np.column_stack([points, heights])[np.isfinite(heights)])
    starts = np.zeros(len(rows), dtype=bool)
    for at in columns.rings:
        labels = np.array(["".join(table.cells[row][at : at + 1]) for row in rows])
        changes = np.flatnonzero((labels[1:] != labels[:-1]) & (labels[1:] != "")) + 1
        if np.diff([0, *changes, len(rows)]).min() > 2:  # otherwise it numbers the points
            starts[changes] = True
    return [ring for run in np.split(points, np.flatnonzero(starts)) for ring in _rings(_unfolded(run))]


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
