"""Compose conf/ with Hydra, and turn it into checked settings."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import hydra
from hydra.errors import HydraException, OverrideParseException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from pydantic import ValidationError

from drumhead.experiments.bundle import bundle
from drumhead.experiments.settings import Dataset, Run, Settings

_DATA_KEYS = r"labels|data\.|scale\.(domains|shard_size)"


class SettingsError(ValueError):
    """A key is unknown, or its value is not allowed."""


def compose(*overrides: str) -> Settings:
    """conf/ with overrides such as `scale=paper` or `training.learning_rate=3e-4`."""
    with plain_errors(), hydra.initialize_config_dir(str(bundle() / "conf"), version_base="1.3"):
        return checked(hydra.compose("config", list(overrides)))


def checked(config: DictConfig) -> Settings:
    return Settings.model_validate(OmegaConf.to_container(config, resolve=True))


def run_of(settings: Settings, overrides: Sequence[str], **changes: Any) -> Run:
    """The run that `overrides` composed, or one that differs from it in the fields named."""
    # A renamed scale's name no longer says which scale it is.
    data_keys = _DATA_KEYS + (r"|scale=|scale\.name" if matching(r"scale\.name", overrides) else "")
    dataset = Dataset(
        scale=settings.scale.name,
        data=settings.data,
        labels=settings.labels,
        overrides=matching(data_keys, overrides),
    )
    own = matching(rf"{_DATA_KEYS}|training\.|model|tuned|scale\.{settings.task.name}\.", overrides)
    fields = {name: getattr(settings, name) for name in ("task", "model", "encoding", "training")} | changes
    for tuned in settings.tuned:
        if tuned.network == settings.model.get("_target_") and fields["encoding"].name in tuned.settings:
            fields["model"] = tuned.keywords | fields["model"]
    return Run(**fields, dataset=dataset, overrides=own)


def matching(keys: str, overrides: Sequence[str]) -> tuple[str, ...]:
    """The overrides whose key starts with the pattern."""
    return tuple(sorted(override for override in overrides if re.match(rf"[+~]*({keys})", override)))


@contextmanager
def plain_errors() -> Iterator[None]:
    """Turn the complaints of Hydra and pydantic into one line that names the key."""
    try:
        yield
    except ValidationError as error:
        raise SettingsError("; ".join(map(_complaint, error.errors()))) from None
    except OverrideParseException as error:
        raise SettingsError(f"cannot read {error.override} as KEY=VALUE") from None
    except (HydraException, OmegaConfBaseException) as error:
        text = re.split(r"Config search path|See https|full_key", str(error))[0]
        if unknown := re.match(r"Could not override '(.*?)'\.", text):
            text = f"there is no setting {unknown[1]}; `drumhead train --help` lists them"
        raise SettingsError(" ".join(text.split())) from None


def _complaint(error: Any) -> str:
    key = ".".join(map(str, error["loc"]))
    if error["type"] == "value_error":
        return str(error["ctx"]["error"])
    if error["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        return f"there is no setting {key}"
    if error["type"] == "missing":
        return f"{key} is not set"
    return f"{key} is {error['input']!r}, but {error['msg'].removeprefix('Input ')}"
