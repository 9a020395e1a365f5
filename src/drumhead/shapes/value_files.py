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
_NUMERAL = re.compile(r"[-+.,]*\d.*|\w+\.\d+|nan|[-+]?inf", re.IGNORECASE)  # mistyped ones too


def read_values(path: Path, *, frequencies: bool) -> tuple[Floats, bool]:
    """The values, and whether they are frequencies, which their heading may say if the caller does not."""
    if path.stat().st_size > _MAX_BYTES:
        raise ValueError(f"{path}: a file of values may have {_MAX_BYTES:,} bytes at most")
    try:
        lines = [line.rstrip(",; \t") for line in read_text(path).splitlines()]
        values, heading = _values(parse_table("\n".join(lines)), frequencies)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    return values, frequencies or bool(_FREQUENCIES.search(heading))


def _values(table: Table, frequencies: bool) -> tuple[Floats, str]:
    """The numbers and their heading."""
    rows = [index for index, row in enumerate(table.cells) if any(map(_NUMERAL.fullmatch, row))]
    if not rows:
        raise ValueError("the file holds no numbers; give one value a line")
    first = rows[0] + (table.cells[rows[0]] == ["", "0"] and len(rows) > 1)  # pandas numbers its columns
    numbers, header = table.numbers[first:], table.cells[first - 1] if first else []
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
    named = [at for name in names for at in filled if at < len(header) and name.search(header[at])]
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
    return _numbers(table, [(row, column) for row in range(first, len(table.cells))]), heading


def _numbers(table: Table, places: list[tuple[int, int]]) -> Floats:
    for row, column in places:
        if not np.isfinite(table.numbers[row, column]):
            shown = " ".join(table.cells[row]).strip()[:60]
            raise ValueError(f"line {table.lines[row]} should hold a value, but reads {shown!r}; correct it")
    return table.numbers[tuple(np.transpose(places))]
