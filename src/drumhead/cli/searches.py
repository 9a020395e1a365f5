"""The options and outputs that `optimize` and `hear` have in common."""

import argparse
import json
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from drumhead.cli import Parser, printable
from drumhead.cli.outputs import PICTURES, Marks, check_expendable, check_path, report, save_plot
from drumhead.geometry import Domain
from drumhead.geometry.formats.writers import WRITERS

if TYPE_CHECKING:
    from drumhead.shapes import Optimum

_SHARED = ("vertices", "connected", "starts", "seed", "surrogate", "tol")
_OUTLINES: Marks = dict.fromkeys(WRITERS)  # no mark: an outline that we wrote may since have become a design
_HISTORIES: Marks = {".csv": "stage,method,evaluations"}


def add_options(parser: Parser) -> None:
    add = parser.add_argument
    add("--vertices", type=int, metavar="N", help="search polygons of N vertices, not smooth outlines")
    add("--connected", action="store_true", help="never return two separate parts")
    add("--start", type=Path, metavar="FILE", help="begin at this shape, and keep its place and units")
    add("--starts", type=int, metavar="N", help="how many starts to descend from")
    add("--seed", type=int, default=0, help="of the random starts (default: 0)")
    add("--no-surrogate", dest="surrogate", action="store_false", help="explore by finite elements alone")
    add("--tol", type=float, default=1e-6, help="the relative error of the reported values (default: 1e-6)")
    add(
        "--out",
        type=Path,
        action="append",
        default=[],
        metavar="SHAPE",
        help="save the outline to .svg, .dxf, .wkt or .csv; may be repeated",
    )
    add("--plot", type=Path, metavar="PICTURE", help="draw the shape and its modes to .png, .svg or .pdf")
    add("--history", type=Path, metavar="CSV", help="save the best value after each step")
    add("--overwrite", action="store_true", help="replace existing files, except the inputs of this run")
    add("--json", action="store_true", help="print the result as one JSON object")
    add("--quiet", action="store_true", help="show no progress")


def run(
    options: argparse.Namespace, find: Callable[..., "Optimum"], *, label: str, inputs: Sequence[Path] = ()
) -> int:
    """Call `find` with the shared options, then print and save its result, whose value is named `label`."""
    _check_targets(options, [*inputs, *filter(None, [options.start])])
    start = Domain.read(options.start) if options.start else None
    for notice in start.notices if start else ():
        print(printable(f"{options.start}: {notice}"), file=sys.stderr)
    shared = {name: getattr(options, name) for name in _SHARED}
    best = find(start=start, progress=not options.quiet, **shared)

    for path in options.out:
        best.domain.write(path)
    if options.history:
        best.write_history(options.history)
    notices = [
        *best.notices,
        *([] if options.out else ["the outline was not saved; --out shape.svg keeps it"]),
    ]
    print(*notices, sep="\n", end="\n" * bool(notices), file=sys.stderr)
    file, headline = str(options.out[0]) if options.out else None, f"{label} = {best.value:.7g}"
    shown = report(best.spectrum, file or "shape", None)
    extras = {"file": file, "objective": label, "value": best.value, "perimeter": best.domain.perimeter}
    record = shown.record | extras | {"seed": options.seed, "notices": best.notices}
    print(json.dumps(record) if options.json else f"{printable(headline)}\n{shown.text}", flush=True)
    if options.plot:
        save_plot(best.spectrum, options.plot, title=headline)
    return 0


def _check_targets(options: argparse.Namespace, inputs: list[Path]) -> None:
    """Refuse, before any work, to write where it would fail or destroy something."""
    targets = [("--out", path, _OUTLINES) for path in options.out]
    targets += [("--plot", options.plot, PICTURES), ("--history", options.history, _HISTORIES)]
    taken = list(inputs)
    for flag, path, marks in targets:
        if path is not None:
            check_path(flag, path, marks, taken)
            if not options.overwrite:
                check_expendable(flag, path, marks, "choose another name, or add --overwrite")
            taken.append(path)
