"""What the command prints and saves for a spectrum."""

import argparse
import csv
import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from drumhead.cli import printable
from drumhead.geometry.units import METRES
from drumhead.spectrum import Spectrum

FORMAT_VERSION = 1  # of .npz files
_COLUMNS = ("file", "name", "index", "value", "error", "frequency", "area", "units", "method")
_SIGNATURE = "Modes drawn by drumhead"  # in a picture's metadata, so that it is told from a mask
_MOST_SAMPLES = 500_000_000

# The suffixes that an output may have, each with the text by which an earlier result is known, if any.
Marks = Mapping[str, str | None]
PICTURES: Marks = dict.fromkeys((".png", ".svg", ".pdf", ".jpg"), _SIGNATURE)
_DATA: Marks = {".csv": ",".join(_COLUMNS[:3]), ".npz": "format_version.npy"}


@dataclass(frozen=True)
class Report:
    """A spectrum without its modes, which are too large to send between processes."""

    record: dict[str, Any]
    text: str

    @property
    def json(self) -> str:
        return json.dumps(self.record)


def report(spectrum: Spectrum, file: str, speed: float | None) -> Report:
    domain = spectrum.domain
    record = {
        "file": file,
        "name": domain.name,
        "parts": domain.parts,
        "holes": domain.holes,
        "area": domain.area,
        "units": domain.units,
        "method": spectrum.method,
        "values": spectrum.values.tolist(),
        "errors": spectrum.errors.tolist(),
    }
    heading = f"{file}{f' ({domain.name})' if domain.name else ''}: {domain.summary()}, by {spectrum.method}"
    if speed is not None:
        record["frequencies"] = spectrum.frequencies(speed).tolist()
        heading += f", speed {speed:.10g} {'m' if domain.units in METRES else domain.units or 'lengths'}/s"
    return Report(record, f"{printable(heading)}\n{spectrum.table(speed=speed)}")


def check_targets(options: argparse.Namespace) -> None:
    """Refuse, before any work, to write where it would fail or destroy a shape."""
    if options.grid < 2 or options.k * options.grid**2 > _MOST_SAMPLES:
        raise ValueError(f"--grid must be from 2 to {int((_MOST_SAMPLES / options.k) ** 0.5)} for this -k")
    for flag, path, marks in (("--plot", options.plot, PICTURES), ("--out", options.out, _DATA)):
        if path is not None:
            check_path(flag, path, marks, map(Path, options.files))
            check_expendable(flag, path, marks)


def check_path(flag: str, path: Path, marks: Marks, taken: Iterable[Path]) -> None:
    """Refuse a path that cannot be written, or that the run needs for another file."""
    if path.suffix.lower() not in marks or path.is_dir():
        raise ValueError(f"{flag} {path}: give a file whose name ends in {' or '.join(marks)}")
    if not path.parent.is_dir():
        raise ValueError(f"{flag} {path}: the folder {path.parent} does not exist")
    if any(_same(path, other) for other in taken):
        raise ValueError(f"{flag} {path} would overwrite another file of this run; choose another name")


def check_expendable(flag: str, path: Path, marks: Marks, advice: str = "choose another name") -> None:
    if not _is_expendable(path, marks):
        raise ValueError(f"{flag} {path} would overwrite a file that may hold your own work; {advice}")


def _same(path: Path, other: Path) -> bool:
    return path.samefile(other) if path.exists() and other.exists() else path.resolve() == other.resolve()


def _is_expendable(path: Path, marks: Marks) -> bool:
    """Whether at most an earlier result is there. `--out *.csv` would otherwise destroy a point list."""
    if not path.is_file() or not (size := path.stat().st_size):
        return True
    suffix = path.suffix.lower()
    # A PDF's metadata comes last but for its index.
    offset, length = (max(size - 100_000, 0), -1) if suffix == ".pdf" else (0, 2000)
    with path.open("rb") as stream:
        stream.seek(offset)
        return (mark := marks[suffix]) is not None and mark.encode() in stream.read(length)


def numbered(path: Path | None, shapes: list[tuple[str, str | None]], inputs: list[str]) -> list[Path | None]:
    """A path for each (file, name): among several shapes, modes.png becomes modes-FILE-NAME.png."""
    if path is None or (len(shapes) == 1 and len(inputs) == 1):
        return [path] * len(shapes)
    paths: list[Path | None] = []
    marks = {**PICTURES, **_DATA}
    taken = {str(Path(file).resolve()).casefold() for file in inputs}
    for file, name in shapes:
        label = re.sub(r"[^\w.]+", "-", f"{Path(file).stem} {name or ''}").strip("-")[:60]
        target, copy = path.with_stem(f"{path.stem}-{label}"), 1
        while (key := str(target.resolve()).casefold()) in taken or not _is_expendable(target, marks):
            copy += 1
            target = path.with_stem(f"{path.stem}-{label}-{copy}")
        taken.add(key)
        paths.append(target)
    return paths


def save_values(reports: list[Report], path: Path) -> None:
    with path.open("w", newline="", encoding="utf-8", errors="replace") as stream:
        writer = csv.DictWriter(stream, _COLUMNS, extrasaction="ignore")
        writer.writeheader()
        for record in (report.record for report in reports):
            # A spreadsheet would run text that starts like a formula.
            shared = record | {
                key: re.sub(r"^(?=[=+\-@\t\r])", "'", record[key] or "") for key in ("file", "name")
            }
            for index, value in enumerate(record["values"]):
                row = {"index": index + 1, "value": value, "error": record["errors"][index]}
                if "frequencies" in record:
                    row["frequency"] = record["frequencies"][index]
                writer.writerow(shared | row)


def save_modes(spectrum: Spectrum, path: Path, *, speed: float | None, grid: int) -> None:
    """The values, and the modes at the centres of a grid of cells over the bounding box."""
    domain = spectrum.domain
    corner, opposite = np.reshape(domain.geometry.bounds, (2, 2))
    size = opposite - corner
    counts = np.maximum(np.rint(grid * size / size.max()), min(grid, 32))
    x, y = (corner[axis] + (np.arange(counts[axis]) + 0.5) / counts[axis] * size[axis] for axis in (0, 1))
    arrays: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "values": spectrum.values,
        "errors": spectrum.errors,
        "x": x,
        "y": y,
        "modes": spectrum.evaluate(np.stack(np.meshgrid(x, y), axis=-1)),
        "inside": shapely.contains_xy(domain.geometry, x, y[:, None]),
        "area": domain.area,
        "units": domain.units or "",
        "method": spectrum.method,
        "outline": domain.geometry.wkt,
    }
    if speed is not None:
        arrays["frequencies"] = spectrum.frequencies(speed)
    with path.open("wb") as stream:
        np.savez(stream, **arrays)


def save_plot(spectrum: Spectrum, path: Path, *, title: str) -> None:
    is_jpeg = path.suffix.lower() == ".jpg"
    signed: dict[str, Any] = (
        {"pil_kwargs": {"comment": _SIGNATURE}} if is_jpeg else {"metadata": {"Creator": _SIGNATURE}}
    )
    spectrum.plot(title=printable(title)).savefig(path, **signed)
