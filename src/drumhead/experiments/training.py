"""Train and score one network. Snakemake's rule and `drumhead train` both call `train`."""

import logging
import signal
import sys
import warnings
from collections.abc import Callable
from dataclasses import asdict
from datetime import timedelta
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from hydra.utils import instantiate
from pytorch_lightning import LightningDataModule, Trainer
from pytorch_lightning.plugins.environments import LightningEnvironment
from pytorch_lightning.utilities.exceptions import SIGTERMException

from drumhead.experiments.atomic import claimed, replacing
from drumhead.experiments.batches import SampleModule
from drumhead.experiments.checkpoints import CheckedIO, EveryEpoch, training_key
from drumhead.experiments.config import plain_errors
from drumhead.experiments.evaluation import evaluate
from drumhead.experiments.figures.examples import plot_examples
from drumhead.experiments.figures.saving import save_figure
from drumhead.experiments.learner import Learner
from drumhead.experiments.losses import arm2, l1
from drumhead.experiments.records import Record, RunFolder, write_table
from drumhead.experiments.samples import load_samples
from drumhead.experiments.settings import Run, Tracking, results
from drumhead.experiments.tracking import Tracker
from drumhead.networks import EigenfunctionFNO, EigenvalueCNN, Runtime, save_weights

LOSSES: dict[str, Callable[..., torch.Tensor]] = {"eigenvalues": l1, "eigenfunctions": arm2}

log = logging.getLogger(__name__)


def train(run: Run, folder: Path, tracking: Tracking) -> pd.DataFrame:
    """Fill the run's folder, and return its metrics for each eigenpair index.

    It resumes from the last epoch that the same settings, samples and code reached, in the same MLflow run.
    """
    fitted, held_out = load_samples(run)
    runtime = Runtime.choose(precision=run.training.precision)
    torch.manual_seed(run.training.seed)
    network, arguments = _network(run)
    learner = Learner(network, LOSSES[run.task.name], run.training, runtime)
    key = training_key(run, learner, fitted, held_out)
    record = Record(run=run, key=key, device=runtime.device.type, precision=runtime.precision)
    checkpoint = results(run.dataset.scale) / "checkpoints" / f"{run.name}-{key}.ckpt"

    # The folder too: a job that outlived its Snakemake may be filling it with other settings.
    with claimed(folder), claimed(checkpoint), record.tracker(tracking) as tracker:
        data = SampleModule(fitted, held_out, run.training, runtime.device)
        fit(learner, data, checkpoint, tracker)
        _settle_normalization(network.to(runtime.device), data.fitted[0], runtime)
        metrics, examples = evaluate(network, held_out, runtime, first=run.task.first)
        files = RunFolder(folder)
        with replacing(files.weights) as draft:
            encoding, errors = asdict(run.encoding), metrics.to_dict("list")
            save_weights(
                draft, network, encoding=encoding, errors=errors, arguments=arguments, first=run.task.first
            )
        examples.save(files.examples)
        save_figure(plot_examples([(run.encoding.name, examples, run.task.first)]), files.picture)
        write_table(pd.DataFrame(learner.history).set_index("epoch"), files.history)
        write_table(metrics, files.metrics)
        record.save(files.record)
        files.publish(tracker)
    log.info(
        "%s: %s",
        record.title,
        ", ".join(f"{name} {value:.4g}" for name, value in metrics.iloc[0, :3].items()),
    )
    return metrics


def _network(run: Run) -> tuple[torch.nn.Module, dict[str, Any]]:
    """The run's network, whose class may be in a file of the working folder, and its keyword arguments."""
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)
    model = run.model | {"resolution": run.encoding.resolution, "outputs": run.task.modes}
    with plain_errors():
        network = instantiate(model)
    given = {key: value for key, value in model.items() if not key.startswith("_")}
    return network, network.arguments if type(network) in (EigenvalueCNN, EigenfunctionFNO) else given


def _settle_normalization(network: torch.nn.Module, images: torch.Tensor, runtime: Runtime) -> None:
    """Take batch statistics from all training images: those of the last few batches bias every prediction."""
    with runtime.autocast():
        torch.optim.swa_utils.update_bn(images.tensor_split(1 + len(images) // 100), network)


def fit(learner: Learner, data: LightningDataModule, checkpoint: Path, tracker: Tracker) -> None:
    """Train for the epochs that `checkpoint` has not reached, and report each."""
    epochs = learner.settings.epochs

    def announce() -> None:
        tracker.log_curves(pd.DataFrame(learner.history).set_index("epoch"))
        epoch, fitted, held_out, _, seconds = learner.history[-1].values()
        left = timedelta(seconds=round((epochs - epoch) * seconds))
        message = "%s: epoch %d of %d, loss %.4g, held out %.4g, %s left"
        log.info(message, tracker.name, epoch, epochs, fitted, held_out, left)

    if resuming := checkpoint.exists():
        log.info("%s: resuming from %s", tracker.name, checkpoint)
    for chatty in ("pytorch_lightning", "lightning_fabric"):
        logging.getLogger(chatty).setLevel(logging.WARNING)
    warnings.filterwarnings("ignore", ".*LeafSpec")  # torch's notice to Lightning
    trainer = Trainer(
        accelerator=learner.runtime.device.type,
        devices=1,
        max_epochs=epochs,
        callbacks=[EveryEpoch(checkpoint, announce)],
        # The plain environment, because under SLURM it is Snakemake that starts and restarts jobs.
        plugins=[CheckedIO(), LightningEnvironment()],
        logger=False,
        enable_progress_bar=False,
        enable_model_summary=False,
        num_sanity_val_steps=0,
    )
    try:
        trainer.fit(learner, datamodule=data, ckpt_path=checkpoint if resuming else None)
    except SIGTERMException:  # Lightning's would exit with the status of success
        sys.exit(128 + signal.SIGTERM)
