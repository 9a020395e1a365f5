"""What every workflow script does around its one call."""

import gc
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from drumhead.experiments.provenance import record_settings
from drumhead.experiments.settings import Tracking

log = logging.getLogger("drumhead")


@contextmanager
def lasting_imports() -> Iterator[None]:
    """Hide the objects of large imports from the garbage collector, whose visits take seconds."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@contextmanager
def job(snakemake: Any) -> Iterator[Tracking]:
    """Logs to the terminal and the rule's log, words a failure as one line, and gives where to track."""
    log.setLevel(logging.INFO)
    log.handlers = [logging.StreamHandler(), logging.FileHandler(snakemake.log[0], encoding="utf-8")]
    try:
        yield Tracking(**snakemake.config["tracker"])
        record_settings(Path(snakemake.output[0]), dict(snakemake.params.items()))
    except (ValueError, OSError) as error:
        log.error("drumhead: error: %s", error)
        sys.exit(2)
    except Exception:
        log.exception("%s failed", snakemake.rule)
        sys.exit(1)
    gc.freeze()  # nor need it visit anything on the way out
