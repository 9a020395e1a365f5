"""The samples of a run: read from the stores, checked, and split by index."""

import hashlib
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from drumhead.experiments.settings import Dataset, Run
from drumhead.experiments.stores import OtherSettingsError, StoreError, array_names, check_store, read


@dataclass(frozen=True, eq=False)
class Samples:
    index: NDArray[np.int64]  # (n,) ascending
    arrays: tuple[NDArray, ...]  # images (n, 1, d, d); then values (n, k), or modes (n, k, d, d) and masks

    def digest(self) -> str:
        return hashlib.sha256(
            b"".join(hashlib.sha256(array.data).digest() for array in self.arrays)
        ).hexdigest()


def split(index: NDArray, holdout: str) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Which samples train, and which score. Of each ten pairs of a polygon and a Bezier domain, the last two
    are the test set; a run scored on `validation` takes the one before them, and never sees the test set."""
    pair = index // 2 % 10
    return (pair < 8, pair >= 8) if holdout == "test" else (pair < 7, pair == 7)


def load_samples(run: Run) -> tuple[Samples, Samples]:
    """The training samples and the held-out ones."""
    shards = run.dataset.shards
    require_stores(run.dataset)
    index = np.concatenate([shard.indices for shard in shards.values()])
    parts = [
        Samples(index[chosen], _empty(run, chosen.sum())) for chosen in split(index, run.training.holdout)
    ]
    for path, shard in shards.items():
        with remedy(run.dataset, path):
            arrays = _arrays(run, path)
        own = np.array(shard.indices)
        for part, chosen in zip(parts, split(own, run.training.holdout), strict=True):
            for whole, array in zip(part.arrays, arrays, strict=True):
                whole[np.searchsorted(part.index, own[chosen])] = array[chosen]
    return parts[0], parts[1]


def require_stores(dataset: Dataset) -> None:
    for path, shard in dataset.shards.items():
        with remedy(dataset, path):
            check_store(path, shard)


@contextmanager
def remedy(dataset: Dataset, path: Path) -> Iterator[None]:
    """Add to a complaint about a store the command that makes it."""
    try:
        yield
    except OtherSettingsError as error:
        advice = "add scale.name=NEW to work in a folder of its own, or replace the data with"
        raise StoreError(f"{error}; {advice}: {_command(dataset)}") from error
    except StoreError as error:
        advice = "delete it, then run" if path.exists() else "make the data with"
        raise StoreError(f"{error}; {advice}: {_command(dataset)}") from error


def _command(dataset: Dataset) -> str:
    command = ["drumhead", "workflow", "data", "--cores", "all", "--config"]
    if not any(override.startswith("scale.name=") for override in dataset.overrides):
        command.append(f"scale={dataset.scale}")
    if dataset.overrides:
        command.append(f"overrides={' '.join(dataset.overrides)}")
    return shlex.join(command)


def _empty(run: Run, count: int) -> tuple[NDArray, ...]:
    """Filled in place, since joining the shards' arrays would need twice the memory."""
    grid = (run.encoding.resolution,) * 2
    images = np.empty((count, 1, *grid), np.float32)
    if run.task.name == "eigenvalues":
        return images, np.empty((count, run.task.modes), np.float32)
    return images, np.empty((count, run.task.modes, *grid), np.float32), np.empty(images.shape, bool)


def _arrays(run: Run, path: Path) -> tuple[NDArray, ...]:
    names = array_names(run.encoding)
    images = read(path, names.images)[:, None]
    of_values = run.task.name == "eigenvalues"
    targets = read(path, names.values if of_values else names.modes, modes=run.task.last)
    targets = targets[:, run.task.first - 1 :]
    return (images, targets) if of_values else (images, targets, read(path, names.masks)[:, None])
