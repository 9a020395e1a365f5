"""What Snakemake is to make: the settings, shards and runs that its --config asks for."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from drumhead.experiments.config import SettingsError, compose, matching, plain_errors, run_of
from drumhead.experiments.settings import (
    TASKS,
    Dataset,
    Run,
    Section,
    Settings,
    Task,
    encoding_named,
    results,
)

TABULATED = 3  # the indices in Tables 2 and 4
_OVERRIDE = r'(?:\[.*?\]|\{.*?\}|".*?"|\S)+'  # a space ends it, except in brackets or quotes


@dataclass(frozen=True)
class TaskRuns:
    first: dict[str, Run]  # for the first eigenpair, by setting: Table 1 or 3
    lowest: list[Run]  # for one index each, from the first: Table 2 or 4
    spectrum: Run  # for every eigenpair: Figure 8 or 12


@dataclass(frozen=True)
class Plan:
    settings: Settings
    folder: Path  # results/<scale>
    dataset: Dataset
    studies: dict[str, TaskRuns]  # by task

    @cached_property
    def runs(self) -> dict[str, Run]:
        """Each run once, by name."""
        return {
            run.name: run
            for study in self.studies.values()
            for run in (*study.first.values(), *study.lowest, study.spectrum)
        }

    @cached_property
    def outdated(self) -> set[str]:
        """The stores and the records of runs which say that other settings made them."""
        stores = [
            path
            for path, shard in self.dataset.shards.items()
            if _differs(path / "zarr.json", "attributes", shard)
        ]
        records = {self.folder / "runs" / name / "run.json": run for name, run in self.runs.items()}
        runs = [path for path, run in records.items() if _differs(path, "run", run)]
        return {path.as_posix() for path in stores + runs}


def plan_study(config: Mapping[str, Any]) -> Plan:
    """Check Snakemake's `config`, whose key `overrides` holds the Hydra overrides that have dots."""
    overrides = list(_overrides(config))
    if fixed := matching("task|encoding|model=", overrides):
        raise SettingsError(
            f"the workflow cannot take {fixed[0]}, since it trains all of study.settings for both tasks; "
            "change study.settings, or use `drumhead train`"
        )
    by_task = {task: compose(f"task={task}", *overrides) for task in TASKS}
    # `tuned` shows in the model of the runs that it reaches, and must not outdate the others.
    recorded = [override for override in overrides if not matching("tuned", [override])]
    with plain_errors():
        studies = {task: _task_runs(settings, recorded) for task, settings in by_task.items()}
    settings, dataset = by_task[TASKS[0]], studies[TASKS[0]].spectrum.dataset
    return Plan(settings, results(settings.scale.name), dataset, studies)


def _task_runs(settings: Settings, overrides: Sequence[str]) -> TaskRuns:
    def run(setting: str, *, modes: int = 1, first: int = 1) -> Run:
        task = Task(name=settings.task.name, modes=modes, first=first)
        return run_of(settings, overrides, encoding=encoding_named(setting), task=task)

    study = settings.study
    spectrum = run(study.spectrum, modes=settings.data.modes)
    lowest = [run(study.spectrum, first=index + 1) for index in range(min(TABULATED, settings.data.modes))]
    return TaskRuns({setting: run(setting) for setting in study.settings}, lowest, spectrum)


def _differs(file: Path, key: str, settings: Section) -> bool:
    try:
        return json.loads(file.read_bytes())[key] != settings.model_dump(mode="json")
    except (FileNotFoundError, ValueError, KeyError):  # whoever reads the file reports its damage
        return False


def _overrides(config: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    for key, value in config.items():
        if isinstance(value, Mapping):
            yield from _overrides(value, f"{prefix}{key}.")
        elif isinstance(value, str) and "'" in value:
            raise SettingsError(
                f"--config {key} has a single quote, which would break a cluster's job scripts"
            )
        elif key == "overrides":
            yield from re.findall(_OVERRIDE, str(value or ""))
        else:
            yield f"{prefix}{key}={value}"
