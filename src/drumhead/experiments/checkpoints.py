"""Checkpoints that a kill cannot tear, that show damage, and that only the same training can find."""

import hashlib
import inspect
import io
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from pytorch_lightning import LightningModule, Trainer
from pytorch_lightning.callbacks import Checkpoint
from pytorch_lightning.plugins.io import TorchCheckpointIO

from drumhead.approx.spectral import multiply_modes
from drumhead.experiments.atomic import replacing
from drumhead.experiments.learner import Learner
from drumhead.experiments.samples import Samples
from drumhead.experiments.settings import Run

CHECKPOINT_FORMAT = 1


def training_key(run: Run, learner: Learner, *samples: Samples) -> str:
    """A hash of all that decides the trained weights: the settings, the samples and the code."""
    parts: list[Any] = [learner.loss, type(learner.runtime), multiply_modes, *map(type, learner.modules())]
    sources = {inspect.getfile(part) for part in parts if not part.__module__.startswith("torch.")}
    texts = [
        run.model_dump_json(include={"task", "model", "encoding", "training"}),
        *(part.digest() for part in samples),
        *sorted(Path(source).read_text(encoding="utf-8") for source in sources),
    ]
    return hashlib.sha256("".join(texts).encode()).hexdigest()[:16]


class EveryEpoch(Checkpoint):
    """Saves after each epoch, and only then announces it: no epoch is reported and later repeated."""

    def __init__(self, path: Path, announce: Callable[[], None]) -> None:
        self.path, self.announce = path, announce

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        trainer.save_checkpoint(self.path, weights_only=False)
        self.announce()


class CheckedIO(TorchCheckpointIO):
    """Lightning's own writer moves a file from the temporary folder, which across disks is not atomic."""

    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None) -> None:
        buffer = io.BytesIO()  # torch hides a full disk behind an error of its own
        torch.save(checkpoint | {"drumhead_format": CHECKPOINT_FORMAT}, buffer)
        with replacing(Path(path)) as draft:
            draft.write_bytes(buffer.getbuffer())

    def load_checkpoint(self, path: Any, *_: Any, **__: Any) -> dict[str, Any]:
        try:
            with zipfile.ZipFile(path) as archive:  # torch writes checksums, but does not check them
                if member := archive.testzip():
                    raise zipfile.BadZipFile(f"bad checksum in {member}")
            checkpoint = torch.load(path, map_location="cpu", weights_only=True)
        except (zipfile.BadZipFile, RuntimeError) as error:
            raise ValueError(
                f"{path} is damaged ({error}); delete it to train this run from the start"
            ) from error
        if checkpoint["drumhead_format"] > CHECKPOINT_FORMAT:
            raise ValueError(
                f"{path} has format {checkpoint['drumhead_format']}; upgrade drumhead to resume it"
            )
        return checkpoint
