"""Write a file or a folder so that a kill or a full disk leaves the old one or the new, never a part."""

import logging
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

log = logging.getLogger(__name__)


def lock(path: Path) -> FileLock:
    """Keeps other processes from a path until its holder leaves or dies. The holder may take it again."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return FileLock(path.with_name(f".{path.name}.lock").resolve(), is_singleton=True)


@contextmanager
def claimed(path: Path) -> Iterator[None]:
    """`lock`, for work so long that a job which has to wait should say why."""
    own = lock(path)
    try:
        own.acquire(blocking=False)
    except Timeout:
        log.info("waiting for another process, which is still making %s", path)
        own.acquire()
    try:
        yield
    finally:
        own.release()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a draft to write, which becomes `path` once it is whole and on the disk."""
    draft = path.with_name(f".draft.{path.name}")
    # The jobs of a killed Snakemake live on, and can meet those of the next.
    with lock(path):
        _remove(draft)
        try:
            yield draft
            for file in filter(Path.is_file, [draft, *draft.rglob("*")]):
                with file.open("rb+") as stream:
                    os.fsync(stream.fileno())
            if path.is_dir():
                shutil.rmtree(path)
            draft.replace(path)
        finally:
            _remove(draft)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
