"""The Zarr store of one shard. docs/storage.md specifies it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import zarr
from numpy.typing import NDArray
from zarr.codecs import Crc32cCodec, ZstdCodec

from drumhead.experiments.settings import STORE_FORMAT, Shard
from drumhead.geometry.encoding import Encoding

BLOCK = 125  # domains in a chunk


class StoreError(ValueError):
    """A store is absent, damaged, or not the one that the settings describe."""


class OtherSettingsError(StoreError):
    """A sound store, which another study may need."""


class ArrayNames(NamedTuple):
    images: str
    masks: str
    values: str
    modes: str


def array_names(encoding: Encoding) -> ArrayNames:
    """The arrays of an encoding. Targets do not depend on dp, and the binary image is also the mask."""
    grid = Encoding(encoding.resolution, False, encoding.ma).name
    return ArrayNames(
        f"images_{encoding.name}", f"images_{grid}", f"values{'+ma' * encoding.ma}", f"modes_{grid}"
    )


class StoreWriter:
    def __init__(self, path: Path, shard: Shard) -> None:
        self._group = zarr.create_group(path, attributes=_attributes(shard))
        self._length = len(shard.indices)
        self._arrays: dict[str, zarr.Array] = {}

    def write(self, start: int, rows: Sequence[dict[str, NDArray]]) -> None:
        """Put the rows of some domains into each array, from position `start` on."""
        for name, first in rows[0].items():
            if name not in self._arrays:
                # A chunk holds one mode, so that training on the first does not read all twenty.
                chunk = (1, *first.shape[1:]) if first.ndim == 3 else first.shape
                self._create(
                    name, (self._length, *first.shape), (min(BLOCK, self._length), *chunk), first.dtype
                )
            self._arrays[name][start : start + len(rows)] = np.stack([row[name] for row in rows])

    def write_whole(self, name: str, array: NDArray) -> None:
        self._create(name, array.shape, array.shape, array.dtype)
        self._arrays[name][:] = array

    def _create(self, name: str, shape: tuple[int, ...], chunks: tuple[int, ...], dtype: np.dtype) -> None:
        self._arrays[name] = self._group.create_array(
            name,
            shape=shape,
            chunks=chunks,
            dtype=dtype,
            # A missing chunk reads as the fill value, which must therefore be one that no sample has.
            fill_value=np.nan if dtype.kind == "f" else -1,
            compressors=[ZstdCodec(level=1), Crc32cCodec()],
            chunk_key_encoding={"name": "default", "separator": "."},
        )


def check_store(path: Path, shard: Shard) -> None:
    """Refuse a store that these settings would not have made."""
    if not path.exists():
        raise StoreError(f"{path} is missing")
    with _reading(path, "zarr.json"):
        found: dict[str, Any] = dict(zarr.open_group(path, mode="r").attrs)
    if found.get("format", 0) > STORE_FORMAT:  # not a StoreError, whose remedy is to delete the store
        raise ValueError(f"{path} has format {found['format']}; upgrade drumhead to read it")
    if found.get("format") != STORE_FORMAT:
        raise StoreError(f"{path} has format {found.get('format')}, and this release reads {STORE_FORMAT}")
    if found != _attributes(shard):
        raise OtherSettingsError(f"{path} was made with other settings")


def read(path: Path, name: str, *, modes: int | None = None) -> NDArray:
    """One array, or its first `modes` modes, after checking every chunk of it."""
    with _reading(path, name):
        stored = zarr.open_array(path / name, mode="r")
        array = np.asarray(stored[:] if modes is None else stored[:, :modes])
        if not (np.isfinite(array) if array.dtype.kind == "f" else array >= 0).all():
            raise ValueError("a chunk is missing")
    return array


def _attributes(shard: Shard) -> dict:
    return shard.model_dump(mode="json")


@contextmanager
def _reading(path: Path, part: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, KeyError, RuntimeError, FileNotFoundError) as error:
        reason = str(error).split(". ")[0].rstrip(".")
        raise StoreError(f"{path} is damaged in {part} ({reason})") from error
