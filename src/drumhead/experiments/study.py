"""What Snakemake is to make: the settings, shards and runs that its --config asks for."""

import json
import re
from collections.abc import Iterator, Mapping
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

_OVERRIDE = r'(?:\[.*?\]|\{.*?\}|".*?"|\S)+'  # a space ends it, except in brackets or quotes


@dataclass(frozen=True)
class Plan:
    settings: Settings
    folder: Path  # results/<scale>
    dataset: Dataset
    runs: dict[str, Run]  # by name

    @cached_property
    def outdated(self) -> list[str]:
        """The stores and the records of runs which say that other settings made them."""
        stores = [
            path
            for path, shard in self.dataset.shards.items()
            if _differs(path / "zarr.json", "attributes", shard)
        ]
        records = {self.folder / "runs" / name / "run.json": run for name, run in self.runs.items()}
        runs = [path for path, run in records.items() if _differs(path, "run", run)]
        return [path.as_posix() for path in stores + runs]


def plan_study(config: Mapping[str, Any]) -> Plan:
    """Check Snakemake's `config`, whose key `overrides` holds the Hydra overrides that have dots."""
    overrides = list(_overrides(config))
    if fixed := matching("task|encoding|model=", overrides):
        raise SettingsError(
            f"the workflow cannot take {fixed[0]}, since it trains all of study.settings for both tasks; "
            "change study.settings, or use `drumhead train`"
        )
    runs = []
    for task in TASKS:
        settings = compose(f"task={task}", *overrides)
        rows = [(name, 1) for name in settings.study.settings] + [
            (settings.study.spectrum, settings.data.modes)
        ]
        with plain_errors():
            runs += [
                run_of(
                    settings,
                    overrides,
                    encoding=encoding_named(name),
                    task=Task(name=settings.task.name, modes=modes),
                )
                for name, modes in rows
            ]
    return Plan(settings, results(settings.scale.name), runs[0].dataset, {run.name: run for run in runs})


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
