"""One self-contained page of a study's tables and figures, and its run in MLflow."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from drumhead.experiments.atomic import replacing
from drumhead.experiments.records import Record, RunFolder, read_table
from drumhead.experiments.settings import Tracking
from drumhead.experiments.tracking import tracked


def write_report(
    path: Path, exhibits: Mapping[Path, str], runs: Sequence[RunFolder], tracking: Tracking
) -> None:
    """`exhibits` are CSV and PNG files with their captions, whose first sentence is a title."""
    records = [Record.load(folder.record) for folder in runs]
    dataset = records[0].run.dataset
    template = files("drumhead.experiments").joinpath("report.html.j2").read_text(encoding="utf-8")
    page = jinja2.Template(template, autoescape=True).render(
        dataset=dataset,
        domains=sum(len(shard.indices) for shard in dataset.shards.values()),
        holdout=records[0].run.training.holdout,
        exhibits=[_exhibit(file, caption) for file, caption in exhibits.items()],
        runs=_table(pd.DataFrame(map(_summary, records, runs))),
    )
    with replacing(path) as draft:
        draft.write_text(page, encoding="utf-8")

    for record, folder in zip(records, runs, strict=True):  # those that ran on a cluster, or untracked
        with record.tracker(tracking) as tracker:
            if not tracker.done:
                folder.publish(tracker)
    name = " ".join(
        ["report", *sorted({override for record in records for override in record.run.overrides})]
    )
    with tracked(
        tracking, dataset.scale, name, key=hashlib.sha256(page.encode()).hexdigest()[:16]
    ) as tracker:
        tracker.log_files(path)
        for file in exhibits:
            tracker.log_files(file, folder=file.parent.name)


def _exhibit(path: Path, caption: str) -> dict[str, Any]:
    title, _, text = caption.partition(". ")
    exhibit = {"id": path.name, "title": title, "text": text}
    if path.suffix == ".csv":
        return exhibit | {"table": _table(pd.read_csv(path))}
    return exhibit | {"png": base64.b64encode(path.read_bytes()).decode()}


def _table(table: pd.DataFrame) -> str:
    return table.to_html(index=False, border=0, float_format="{:.4g}".format, na_rep="")


def _summary(record: Record, folder: RunFolder) -> dict[str, Any]:
    training, history = record.run.training, read_table(folder.history)
    return {
        "run": record.title,
        "epochs": len(history),
        "batch": training.batch_size,
        "learning rate": f"{training.learning_rate:g}, times {training.decay:g} every {training.decay_every}",
        "hardware": f"{record.device}, {record.precision}",
        "seconds": round(history["seconds"].sum()),
    }
