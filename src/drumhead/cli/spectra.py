"""From shape files to printed spectra: all that `solve` and `predict` have in common."""

import argparse
import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from drumhead.cli import BAD_INPUT, Parser, describe, printable
from drumhead.cli.outputs import Report, check_targets, numbered, report, save_modes, save_plot, save_values
from drumhead.fem.batch import parallel_map
from drumhead.fem.solver import check_request
from drumhead.geometry import Domain
from drumhead.geometry.formats import Feature, features
from drumhead.spectrum import Spectrum

Method = Callable[[list[Domain]], list[Spectrum]]


@dataclass(frozen=True)
class _Job:
    file: str
    feature: Feature
    plot: Path | None
    modes: Path | None


def parser(command: str, description: str, *, tol: float) -> Parser:
    parser = Parser(prog=f"drumhead {command}", description=description)
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help="a point list, WKT, GeoJSON, SVG, DXF or a PNG mask")
    add("-k", type=int, default=10, help="how many eigenvalues (default: 10)")
    add("--tol", type=float, default=tol, help=f"the relative error allowed in each (default: {tol:g})")
    add("--json", action="store_true", help="print one JSON object a line for each shape")
    add("--plot", type=Path, metavar="PICTURE", help="draw the modes and nodal lines to .png, .svg or .pdf")
    add("--out", type=Path, metavar="DATA", help="save the values to .csv, or values and modes to .npz")
    add(
        "--grid",
        type=int,
        default=256,
        metavar="N",
        help="points along the longer side in .npz (default: 256)",
    )
    add(
        "--speed",
        type=float,
        metavar="C",
        help="add frequencies for this wave speed, in m/s if a file has units",
    )
    add("--name", help="read only this GeoJSON feature, DXF layer or SVG element")
    add("--planar", action="store_true", help="take longitude and latitude as plain x and y")
    add("--workers", type=int, metavar="N", help="how many processes to use (default: one for each core)")
    return parser


def run(options: argparse.Namespace, method: Method, *, batch: int = 1) -> int:
    """Apply `method` to every shape in the files, and return the exit status.

    Single shapes are spread over all cores, so `method` must pickle. Larger batches stay in this process.
    """
    check_request(options.k, options.tol)
    if options.speed is not None and not 0 < options.speed < math.inf:
        raise ValueError(f"--speed must be a positive number, not {options.speed:g}")
    check_targets(options)
    jobs, status = _jobs(options)
    batches = [jobs[start : start + batch] for start in range(0, len(jobs), batch)]
    work = partial(_work, method=method, speed=options.speed, grid=options.grid)
    reports: list[Report] = []
    try:
        with _progress(len(jobs)) as (say, advance):
            for outcomes in parallel_map(work, batches, workers=options.workers if batch == 1 else 1):
                for result, notices, failure in outcomes:
                    for line in (*notices, *([f"drumhead: error: {failure}"] if failure else [])):
                        say(line, file=sys.stderr)
                    if result:
                        say(
                            result.json if options.json else "\n" * bool(reports) + result.text,
                            file=sys.stdout,
                        )
                        reports.append(result)
                    status = BAD_INPUT if failure else status
                    advance()
    finally:  # an interruption must not lose what has been computed
        if reports and options.out and options.out.suffix.lower() == ".csv":
            save_values(reports, options.out)
    return status


def _jobs(options: argparse.Namespace) -> tuple[list[_Job], int]:
    found, status = [], 0
    for file in options.files:
        try:
            found += [(file, one) for one in features(file, name=options.name, planar=options.planar)]
        except (ValueError, OSError) as error:
            print(f"drumhead: error: {describe(error)}", file=sys.stderr)
            status = BAD_INPUT
    labels = [(file, feature.name) for file, feature in found]
    modes = options.out if options.out and options.out.suffix.lower() == ".npz" else None
    targets = zip(
        numbered(options.plot, labels, options.files), numbered(modes, labels, options.files), strict=True
    )
    return [_Job(*shape, *paths) for shape, paths in zip(found, targets, strict=True)], status


def _work(
    jobs: list[_Job], *, method: Method, speed: float | None, grid: int
) -> list[tuple[Report | None, list[str], str | None]]:
    """For each job its report, its notices, and why it failed. Pictures and modes are saved on the spot."""
    try:
        spectra = method([job.feature.domain() for job in jobs])
    except Exception as error:  # even a fault of ours must not stop the other files
        if len(jobs) > 1:  # halving finds the bad ones without giving up on batches
            halves = jobs[: len(jobs) // 2], jobs[len(jobs) // 2 :]
            return [one for half in halves for one in _work(half, method=method, speed=speed, grid=grid)]
        return [(None, [], _blame(jobs[0], error))]
    outcomes: list[tuple[Report | None, list[str], str | None]] = []
    for job, spectrum in zip(jobs, spectra, strict=True):
        notices, failure = list(spectrum.domain.notices), None
        try:
            if job.modes:
                save_modes(spectrum, job.modes, speed=speed, grid=grid)
                notices.append(f"saved the modes to {job.modes}")
            if job.plot:
                save_plot(spectrum, job.plot, title=spectrum.domain.name or Path(job.file).name)
                notices.append(f"drew the modes in {job.plot}")
        except (ValueError, OSError) as error:
            failure = _blame(job, error)
        lines = [printable(f"{job.feature.source}: {notice}") for notice in notices]
        outcomes.append((report(spectrum, job.file, speed), lines, failure))
    return outcomes


def _blame(job: _Job, error: Exception) -> str:
    source, message = printable(job.feature.source), describe(error)
    if not isinstance(error, ValueError | OSError):
        message = f"failed unexpectedly with {type(error).__name__}: {message}"
    return message if message.startswith(source) else f"{source}: {message}"


@contextmanager
def _progress(total: int) -> Iterator[tuple[Callable[..., object], Callable[[], object]]]:
    """Functions that print a line and that count a shape as done. A terminal gets a bar."""
    if total < 2 or not sys.stderr.isatty():
        yield partial(print, flush=True), lambda: None
        return
    from tqdm import tqdm

    with tqdm(total=total, unit="shape", leave=False, dynamic_ncols=True) as bar:
        yield bar.write, bar.update
