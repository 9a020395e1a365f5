"""The folder of a finished run. These files are the truth, and MLflow shows a copy of them."""

import json
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pandas as pd

from drumhead.experiments.atomic import replacing
from drumhead.experiments.settings import Run, Section, Tracking
from drumhead.experiments.tracking import Tracker, rounded, tracked

RECORD_FORMAT = 2


class Record(Section):
    """run.json: what was trained, and how."""

    format: int = RECORD_FORMAT
    run: Run
    key: str  # of its checkpoint and its MLflow run
    device: str
    precision: str

    @property
    def title(self) -> str:
        return " ".join([self.run.name, *self.run.overrides])

    def tracker(self, tracking: Tracking) -> AbstractContextManager[Tracker]:
        run = self.run
        params = run.model_dump(exclude={"dataset", "overrides"}) | run.dataset.model_dump(
            include={"scale", "data", "labels"}
        )
        params |= {"setting": run.encoding.name, "device": self.device, "precision": self.precision}
        return tracked(tracking, run.dataset.scale, self.title, key=self.key, params=params)

    def save(self, path: Path) -> None:
        with replacing(path) as draft:
            draft.write_text(self.model_dump_json(indent=2) + "\n", encoding="utf-8")

    @classmethod
    def load(cls, path: Path) -> Self:
        content = path.read_bytes()
        if (version := json.loads(content)["format"]) > RECORD_FORMAT:
            raise ValueError(f"{path} has format {version}; upgrade drumhead to read it")
        return cls.model_validate_json(content)


@dataclass(frozen=True)
class RunFolder:
    path: Path

    record = property(lambda self: self.path / "run.json")
    weights = property(lambda self: self.path / "weights.safetensors")
    history = property(lambda self: self.path / "history.csv")
    metrics = property(lambda self: self.path / "metrics.csv")
    examples = property(lambda self: self.path / "examples.npz")
    picture = property(lambda self: self.path / "examples.png")

    def publish(self, tracker: Tracker) -> None:
        """A metric under its own name is that of the run's lowest eigenpair, so that runs compare."""
        metrics = read_table(self.metrics)
        tracker.log_curves(read_table(self.history))
        tracker.log_metrics(metrics.iloc[0, :3].to_dict())
        if len(metrics) > 1:
            tracker.log_curves(metrics.add_prefix("by_index/"))
        tracker.log_files(self.record, self.history, self.metrics, self.picture)


def write_table(table: pd.DataFrame, path: Path) -> None:
    """A CSV file whose first column is the table's index."""
    with replacing(path) as draft:
        table.to_csv(draft, float_format=rounded)


def read_table(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, index_col=0)
