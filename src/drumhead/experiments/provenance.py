"""The settings that made a result, kept beside it, since a copy leaves Snakemake's own records behind."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from drumhead.experiments.atomic import replacing


def record_settings(result: Path, settings: Mapping[str, Any]) -> None:
    with replacing(_record_of(result)) as draft:
        draft.write_bytes(_encoded(settings))


def made_otherwise(result: Path, settings: Mapping[str, Any]) -> bool:
    """False for a result without a record: to make it again on a doubt could cost hours of training."""
    record = _record_of(result)
    return record.exists() and record.read_bytes() != _encoded(settings)


def _record_of(result: Path) -> Path:
    return result.with_name(f".{result.name}.settings")


def _encoded(settings: Mapping[str, Any]) -> bytes:
    return json.dumps(settings, sort_keys=True, default=str).encode()
