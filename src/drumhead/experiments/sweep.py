"""The Hydra application behind `drumhead train`."""

import gc
import hashlib
import os
import sys
from collections.abc import Sequence

import hydra
from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, OmegaConf

from drumhead.experiments.bundle import bundle
from drumhead.experiments.config import checked, plain_errors, run_of
from drumhead.experiments.jobs import lasting_imports
from drumhead.experiments.samples import require_stores
from drumhead.experiments.settings import Comparison, Tracking, results


def sweep(arguments: Sequence[str]) -> None:
    """Run Hydra's command line: overrides, -m, --help, --cfg and the rest."""
    application = hydra.main(str(bundle() / "conf"), "config", version_base="1.3")(_job)
    sys.argv[1:] = arguments
    os.environ["HYDRA_FULL_ERROR"] = "1"  # so that errors reach the caller, which words them
    with plain_errors():
        application()


def _job(config: DictConfig) -> None:
    (_compare if config.task.name == "approximators" else _train)(config)


def _compare(config: DictConfig) -> None:
    with plain_errors():
        comparison = Comparison.model_validate(OmegaConf.to_object(config.approximators))
        tracking = Tracking.model_validate(OmegaConf.to_object(config.tracking))
    with lasting_imports():
        from drumhead.experiments.approximators import compare, key_of

    path = results(config.scale.name) / "runs" / f"approximators-{key_of(comparison)}" / "approximators.csv"
    compare(comparison, path, config.scale.name, tracking)
    print(path.parent)


def _train(config: DictConfig) -> None:
    with plain_errors():
        settings = checked(config)
        run = run_of(settings, HydraConfig.get().overrides.task)
    require_stores(run.dataset)
    with lasting_imports():  # only now, so that a mistake is reported at once
        from drumhead.experiments.training import train

    # Apart from the workflow's folder of this name, whose files go into the tables.
    suffix = hashlib.sha256(run.model_dump_json().encode()).hexdigest()[:8]
    folder = results(settings.scale.name) / "runs" / f"{run.name}-{suffix}"
    train(run, folder, settings.tracking)
    print(folder)
    gc.collect()  # Lightning's cycles hold the samples, and the next job may share this process
