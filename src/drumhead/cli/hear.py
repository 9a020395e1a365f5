"""`drumhead hear`: a shape that has given eigenvalues or frequency ratios."""

import sys
from functools import partial
from pathlib import Path

import numpy as np

from drumhead.cli import Parser, searches


def main(argv: list[str]) -> int:
    parser = Parser(
        prog="drumhead hear", description="Find a shape whose lowest eigenvalues are the given ones."
    )
    add = parser.add_argument
    add("values", nargs="+", help="a text or CSV file of values, or the numbers themselves")
    add("--frequencies", "--ratios", action="store_true", help="they are frequencies; match their ratios")
    add("--area", type=float, help="the area for frequencies (default: 1, or that of the start)")
    add("-k", type=int, help="match only the lowest K")
    searches.add_options(parser)
    options = parser.parse_intermixed_args(argv)

    from drumhead.shapes import hear  # imports torch, which --help should not wait for
    from drumhead.shapes.value_files import read_values

    try:
        values, frequencies, files = np.array(options.values, dtype=float), options.frequencies, []
    except ValueError:
        if len(files := [Path(name) for name in options.values]) > 1:
            parser.error("give one file, or numbers with spaces between them")
        values, frequencies = read_values(files[0], frequencies=options.frequencies)
    if frequencies and not options.frequencies:
        print("the values are headed as frequencies, so their ratios are matched", file=sys.stderr)
    if options.k is not None and not 1 <= options.k <= len(values):
        raise ValueError(f"-k must be from 1 to {len(values)}, the number of values, not {options.k}")
    find = partial(hear, np.sort(values)[: options.k], frequencies=frequencies, area=options.area)
    return searches.run(options, find, label="misfit", inputs=files)
