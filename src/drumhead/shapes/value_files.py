"""Target values from a text file: a row, a column, or a column of a table such as `solve` writes."""

import re
from pathlib import Path

import numpy as np

from drumhead.geometry.curve import Floats
from drumhead.geometry.formats import read_text
from drumhead.geometry.formats.table import Table, parse_table

_MAX_BYTES = 1_000_000
_EIGENVALUES = re.compile(r"eigen ?val|lambda|λ|^values?$", re.IGNORECASE)
_FREQUENCIES = re.compile(r"freq|hz|pitch", re.IGNORECASE)
# Mistyped and missing ones too: taken for a heading, they would drop the lowest value.
_NUMERAL = re.compile(r"(?!1/[a-z])[-+.,~<>≈]*\d.*|\w+\.\d+|nan|[-+]?inf|#?n/a|#.+[!?]|null", re.IGNORECASE)
_REMARK = re.compile(r"NA|.* [\d.,]+")  # as in "about 220"


def read_values(path: Path, *, frequencies: bool) -> tuple[Floats, bool]:
    """The values, and whether they are frequencies, which their heading may say if the caller does not."""
    if path.stat().st_size > _MAX_BYTES:
        raise ValueError(f"{path}: a file of values may have {_MAX_BYTES:,} bytes at most")
    try:
        values, heading = _values(_table(read_text(path)), frequencies)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    return values, frequencies or bool(_FREQUENCIES.search(heading))


def _table(text: str) -> Table:
    text = "\n".join(line.rstrip(",; \t") for line in text.splitlines())
    table = parse_table(text)
    for delimiter in "\t,":  # a row with a label and one number, unlike a point, does not reveal it
        if delimiter in text and not np.isfinite(table.numbers).any():
            table = parse_table(text.replace(delimiter, ";"))
    return table


def _beginning(table: Table) -> tuple[int, list[str]]:
    """The first row of values, even if its value is spoilt, and the header, perhaps above a row of units."""
    header: list[str] = []
    for index, row in enumerate(table.cells):
        if row == ["", "0"] and len(table.cells) > index + 1:  # pandas numbers its columns
            header = row
        elif any(map(_NUMERAL.fullmatch, row)) or (_is_named(header) and _REMARK.fullmatch(row[-1])):
            return index, header
        elif _is_named(row) or not _is_named(header) or len(row) > len(header):
            header = row
    raise ValueError("the file holds no numbers; give one value a line")


def _is_named(row: list[str]) -> bool:
    return any(_EIGENVALUES.search(cell) or _FREQUENCIES.search(cell) for cell in row)


def _values(table: Table, frequencies: bool) -> tuple[Floats, str]:
    """The numbers and their heading."""
    first, header = _beginning(table)
    numbers = table.numbers[first:]
    filled = np.flatnonzero(np.isfinite(numbers).any(axis=0)).tolist() or [0]
    if len(numbers) == 1 and len(filled) > 1 and "index" not in header:
        cells = table.cells[first]
        labelled = not _NUMERAL.fullmatch(cells[0])
        places = [(first, column) for column in range(labelled, len(cells)) if cells[column]]
        return _numbers(table, places), " ".join([*header, cells[0] * labelled])

    counted = numbers[0, 0] in (0, 1) and (np.diff(numbers[:, 0]) == 1).all()
    if counted and len(header) == numbers.shape[1] - 1:  # R leaves out the heading of its first column
        header = ["", *header]
    if len(header) <= filled[-1] and len(filled) > 1:  # a title, or commas that mark decimals
        header = []
    if "index" in header and np.count_nonzero(numbers[:, header.index("index")] == 1) > 1:
        raise ValueError("the table holds the values of several shapes; keep one")
    names = (_FREQUENCIES, _EIGENVALUES) if frequencies else (_EIGENVALUES, _FREQUENCIES)
    columns = sorted(range(len(header)), key=lambda at: at not in filled)
    named = [at for name in names for at in columns if name.search(header[at])]
    if named and named[0] not in filled and len(header) > 1:
        raise ValueError(f"the column headed {header[named[0]]!r} holds no numbers")
    if counted and len(filled) > 1:
        filled = filled[1:]
    if not named and len(filled) > 1:
        raise ValueError(
            f"{len(filled)} columns could hold the values; head one of them 'eigenvalue' or 'frequency', "
            "and write decimals with a point"
        )
    column = (named or filled)[0]
    heading = header[column] if column < len(header) else ""
    if frequencies and named and not _FREQUENCIES.search(heading) and not heading.lower().startswith("value"):
        raise ValueError(f"the column is headed {heading!r}, so it does not hold frequencies")
    unit = "Hz" * ("Hz" in table.cells[first])
    return _numbers(table, [(row, column) for row in range(first, len(table.cells))]), heading + unit


def _numbers(table: Table, places: list[tuple[int, int]]) -> Floats:
    for row, column in places:
        if not np.isfinite(table.numbers[row, column]):
            shown = " ".join(table.cells[row]).strip()[:60]
            raise ValueError(f"line {table.lines[row]} should hold a value, but reads {shown!r}; correct it")
    return table.numbers[tuple(np.transpose(places))]
