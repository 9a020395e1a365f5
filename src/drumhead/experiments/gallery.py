"""The shapes with the least lambda_k, solved again from their files and set beside the best known values."""

import hashlib
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import shapely
from matplotlib.figure import Figure

from drumhead.experiments.atomic import replacing
from drumhead.experiments.figures.saving import save_figure
from drumhead.experiments.jobs import log
from drumhead.experiments.settings import Gallery, Tracking
from drumhead.experiments.tracking import tracked
from drumhead.fem import solve
from drumhead.geometry import Domain

_COLUMNS = 5
_EQUAL = 1e-4  # relative: eigenvalues this close count towards the multiplicity


def exhibit(
    gallery: Gallery,
    outlines: Sequence[Path],
    histories: Sequence[Path],
    *,
    table: Path,
    picture: Path,
    scale: str,
    tracking: Tracking,
) -> None:
    """Write the table and the picture, from an outline and a history for each of `gallery.indices`."""
    domains = [Domain.read(path) for path in outlines]
    entries = zip(gallery.indices, domains, histories, strict=True)
    rows = pd.DataFrame([_row(gallery, *entry) for entry in entries]).set_index("k")
    with replacing(table) as draft:
        rows.to_csv(draft, float_format="%.10g")
    save_figure(_picture(rows, domains), picture)
    log.info("%s", rows.to_string())

    key = hashlib.sha256(gallery.model_dump_json().encode() + table.read_bytes()).hexdigest()[:16]
    with tracked(tracking, scale, "gallery", key=key, params=gallery.model_dump()) as tracker:
        tracker.log_curves(rows.dropna(axis="columns"))
        tracker.log_files(table, picture)
        tracker.log_files(*outlines, *histories, folder="shapes")


def _row(gallery: Gallery, k: int, domain: Domain, history: Path) -> dict[str, float]:
    spectrum, last = solve(domain, k, tol=gallery.tol), pd.read_csv(history).iloc[-1]
    values = domain.area * spectrum.values
    known = gallery.best_known[k - 1] if k <= len(gallery.best_known) else math.nan
    return {
        "k": k,
        "value": values[-1],
        "error": float(f"{spectrum.errors[-1]:.1g}"),
        "best_known": known,
        "excess_percent": round(100 * (values[-1] / known - 1), 5),
        "multiplicity": int(np.count_nonzero(values > values[-1] * (1 - _EQUAL))),
        "parts": domain.parts,
        "evaluations": last["evaluations"],
        "seconds": round(last["seconds"], 1),
    }


def _picture(rows: pd.DataFrame, domains: Sequence[Domain]) -> Figure:
    """All to one scale."""
    across, down = min(_COLUMNS, len(domains)), math.ceil(len(domains) / _COLUMNS)
    figure = Figure(figsize=(2.1 * across, 2.1 * down), layout="constrained")
    width, height = 1.03 * np.abs([domain.geometry.bounds for domain in domains]).reshape(-1, 2).max(axis=0)
    for place, ((k, value), domain) in enumerate(zip(rows["value"].items(), domains, strict=True), start=1):
        axes = figure.add_subplot(down, across, place, xlim=(-width, width), ylim=(-height, height), aspect=1)
        for part in shapely.get_parts(domain.geometry):
            axes.fill(*part.exterior.xy, facecolor="#cfe0f0", edgecolor="#22262e", linewidth=1)
        axes.set_title(f"$\\lambda_{{{k}}}$ = {value:.3f}", fontsize=11)
        axes.set_axis_off()
    return figure
