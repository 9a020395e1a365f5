"""The numbers in a delimited text file, however it was typed or exported."""

import csv
import math
import re
from dataclasses import dataclass

import numpy as np

from drumhead.geometry.curve import Floats
from drumhead.geometry.errors import MAX_SEGMENTS, ShapeError, check_limit

_DELIMITERS = (";", "\t", "|", ",", " ")
_NUMBER = re.compile(r"[-+]?(?:\d[\d.,' ]*|[.,]\d+)(?:[eEdD][-+]?\d+)?")
_THREE_DECIMALS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")  # or is the mark a thousands separator?
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(?:_\d{3})+(?:\.\d*)?")
_BRACKETED_POINT = re.compile(r"\s*[(\[{]+[^()\[\]{}]*[)\]}]+[,;\s]*$")  # but not an accountant's (1.5)
_COMMENT = re.compile(r"\s*(?:%|//|#(?![A-Z/0]+[!?]|N/A))")  # but not a spreadsheet's #DIV/0!
_TYPOGRAPHY = str.maketrans("\u2212\u2013\u00a0\u202f\u2019", "--  '", "\ufeff\u200b\x1a")


@dataclass(frozen=True)
class Table:
    """The rows that are neither blank nor comments."""

    lines: list[int]  # where each row is in the file
    cells: list[list[str]]
    numbers: Floats  # (rows, columns), NaN where a cell is not a number


def parse_table(text: str) -> Table:
    lines = text.translate(_TYPOGRAPHY).splitlines()
    check_limit(len(lines) // 3, MAX_SEGMENTS, "vertices")
    numbered = [(number, line) for number, line in enumerate(lines, start=1) if line.strip(' \t,;"|')]
    content = [(number, line) for number, line in numbered if not _COMMENT.match(line)]
    if content and len(content) < len(numbered):
        # NumPy and gnuplot write the header as a comment just above the first row.
        above = [(number, line.lstrip("#%/ ")) for number, line in numbered if number < content[0][0]]
        content[:0] = [(number, line) for number, line in above[-1:] if not re.search(r"\d", line)]
    sample = [line for _, line in content[:: len(content) // 200 + 1]]
    delimiter = max(_DELIMITERS, key=lambda mark: sum(_fitness(_split(line, mark)) for line in sample))
    cells = [_split(line, delimiter) for _, line in content]
    width = max(map(len, cells), default=0)
    check_limit(len(cells) * width // 50, MAX_SEGMENTS, "vertices")
    mark = _decimal_mark(cells, delimiter)
    numbers = np.full((len(cells), width), np.nan)
    for values, row in zip(numbers, cells, strict=True):
        values[: len(row)] = [_number(cell, mark) for cell in row]
    return Table([number for number, _ in content], cells, numbers)


def _split(line: str, delimiter: str) -> list[str]:
    if _BRACKETED_POINT.match(line):
        line = re.sub(r"[()\[\]{}]", "", line)
    line = line.partition(" # ")[0]
    if delimiter == " ":
        line = re.sub(r"(?<=[A-Za-z]) (?=[(\[])", "_", " ".join(line.split())).rstrip(";")  # as in "x (mm)"
    if '"' in line and len(line) < csv.field_size_limit():
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    else:
        cells = line.split(delimiter)
    return [cell.strip().strip("'") for cell in cells]


def _fitness(cells: list[str]) -> int:
    """Whether a row, split this way, has the two numbers that a point needs."""
    return sum(math.isfinite(_number(cell, ".")) or math.isfinite(_number(cell, ",")) for cell in cells) >= 2


def _decimal_mark(rows: list[list[str]], delimiter: str) -> str:
    if not any("," in cell for row in rows for cell in row):
        if delimiter == ";":
            _check_thousands([cell for row in rows for cell in row if _NUMBER.fullmatch(cell)])
        return "."
    marked = [
        cell for row in rows for cell in row if ("," in cell or "." in cell) and _NUMBER.fullmatch(cell)
    ]
    votes = {mark: sum(math.isfinite(_number(cell, mark)) for cell in marked) for mark in ".,"}
    if votes["."] != votes[","]:
        return max(votes, key=votes.__getitem__)
    doubtful = [cell for cell in marked if "," in cell and _THREE_DECIMALS.fullmatch(cell)]
    if doubtful and (delimiter != ";" or len(doubtful) < len(marked)):
        raise _ambiguous(doubtful[0])
    return "," if doubtful else "."


def _check_thousands(numbers: list[str]) -> None:
    """Spreadsheets that write semicolons also write 1200 beside 800 as 1.200."""
    dotted = [cell for cell in numbers if "." in cell]
    hundreds = any(re.fullmatch(r"-?\d{3}", cell) for cell in numbers)
    if dotted and hundreds and all(map(_THREE_DECIMALS.fullmatch, dotted)):
        raise _ambiguous(dotted[0])


def _ambiguous(number: str) -> ShapeError:
    return ShapeError(
        f"the mark in {number!r} could be for decimals or thousands; "
        "write numbers with a decimal point and without separators"
    )


def _number(cell: str, mark: str) -> float:
    if not _NUMBER.fullmatch(cell):
        return math.nan
    if mark == "." and not ("," in cell or " " in cell or "'" in cell):
        plain = cell
    else:
        plain = re.sub("[,' ]" if mark == "." else "[.' ]", "_", cell).replace(",", ".")
        if "_" in plain and not _GROUPED.fullmatch(plain):
            return math.nan
    try:
        return float(plain.lower().replace("d", "e"))
    except ValueError:
        return math.nan
