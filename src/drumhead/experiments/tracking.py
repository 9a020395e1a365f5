"""Runs in MLflow. Every call may be repeated, so a job that starts again carries on in the same run."""

import logging
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from drumhead.experiments.atomic import lock, replacing
from drumhead.experiments.settings import Tracking

if TYPE_CHECKING:
    from mlflow import MlflowClient


def rounded(value: float) -> str:
    """Files and MLflow hold the same digits, so that a point is recognized whichever it was read from."""
    return f"{value:.6g}"


class Tracker:
    """One run. Without a client it records nothing."""

    def __init__(self, name: str, client: "MlflowClient | None" = None, run_id: str = "", done: bool = False):
        self.name = name
        self.done = done  # an earlier job finished this run
        self._client, self._run_id = client, run_id
        self._logged: dict[str, set[tuple[int, str]]] = {}

    def log_metrics(self, metrics: Mapping[str, float]) -> None:
        self.log_curves(pd.DataFrame([metrics]))

    def log_curves(self, table: pd.DataFrame) -> None:
        """Each column as a metric, with the table's index as its steps. Points logged before are skipped."""
        if self._client is None:
            return
        from mlflow.entities import Metric

        metrics, now = [], int(1000 * time.time())
        for name in table:
            if name not in self._logged:
                history = self._client.get_metric_history(self._run_id, name)
                self._logged[name] = {(point.step, rounded(point.value)) for point in history}
            points = {(int(step), rounded(value)) for step, value in table[name].items()} - self._logged[name]
            metrics += [Metric(name, float(value), now, step) for step, value in sorted(points)]
            self._logged[name] |= points
        self._client.log_batch(self._run_id, metrics)

    def log_files(self, *paths: Path, folder: str | None = None) -> None:
        """MLflow shows CSV, PNG, JSON and HTML files in place."""
        if self._client is not None:
            for path in paths:
                self._client.log_artifact(self._run_id, str(path), folder)


@contextmanager
def tracked(
    tracking: Tracking, scale: str, name: str, *, key: str, params: Mapping[str, Any] | None = None
) -> Iterator[Tracker]:
    """The run with this key in the experiment `drumhead-<scale>`, which is made if there is none."""
    if not (tracking.server or tracking.database):
        yield Tracker(name)
        return
    os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")  # read on import
    from mlflow import MlflowClient
    from mlflow.entities import Param

    logging.getLogger("mlflow").setLevel(logging.WARNING)
    client = MlflowClient(tracking.server or _database(Path(str(tracking.database))))
    with lock(Path(tracking.database)) if tracking.database else nullcontext():
        experiment = _experiment(client, f"drumhead-{scale}")
        earlier = client.search_runs([experiment], f"tags.key = '{key}'", max_results=1)
        run = earlier[0] if earlier else client.create_run(experiment, run_name=name, tags={"key": key})
    run_id, done = run.info.run_id, run.info.status == "FINISHED"
    flat = pd.json_normalize(dict(params or {})).iloc[0].items() if params else ()
    client.log_batch(
        run_id, params=[Param(key, str(value)) for key, value in flat if key not in run.data.params]
    )
    if done:
        yield Tracker(name, client, run_id, done)
        return
    client.update_run(run_id, status="RUNNING")
    status = "FAILED"
    try:
        yield Tracker(name, client, run_id)
        status = "FINISHED"
    finally:
        client.set_terminated(run_id, status)


def _database(path: Path) -> str:
    """Made by one process and under another name: MLflow's migrations survive neither a race nor a kill."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    if "?" in str(path.resolve()):  # SQLAlchemy would cut the address there, and write to another file
        raise ValueError(
            f"MLflow cannot use {path.resolve()}; rename the folder with '?', or set tracking=off"
        )
    with lock(path):
        if not path.exists():
            with replacing(path) as draft:
                SqlAlchemyStore(_address(draft), str(path.resolve().with_name("mlruns"))).engine.dispose()
    return _address(path)


def _address(database: Path) -> str:
    return f"sqlite:///{database.resolve()}"


def _experiment(client: "MlflowClient", name: str) -> str:
    from mlflow.exceptions import MlflowException

    if client.get_experiment_by_name(name) is None:
        try:
            client.create_experiment(name)
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":  # a job on another machine was first
                raise
    experiment = client.get_experiment_by_name(name)
    assert experiment is not None
    if experiment.lifecycle_stage == "deleted":
        raise ValueError(
            f"the MLflow experiment {name} was deleted; restore it with `mlflow experiments restore "
            f"-x {experiment.experiment_id}`, purge it with `mlflow gc`, or set tracking=off"
        )
    return experiment.experiment_id
