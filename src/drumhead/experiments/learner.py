"""The Lightning module of both tasks: a network, its loss, Adam and the stepped schedule (section 3.3)."""

import math
import time
from collections.abc import Callable
from typing import Any

import torch
from pytorch_lightning import LightningModule
from torch import Tensor, nn

from drumhead.experiments.settings import Training
from drumhead.networks import Runtime


class Learner(LightningModule):
    def __init__(self, network: nn.Module, loss: Callable[..., Tensor], settings: Training, runtime: Runtime):
        super().__init__()
        self.automatic_optimization = False  # the runtime casts and splits each batch itself
        self.network, self.loss, self.settings, self.runtime = network, loss, settings, runtime
        self.history: list[dict[str, float]] = []  # a row an epoch

    @property
    def learning_rate(self) -> float:
        settings = self.settings
        return settings.learning_rate * settings.decay ** (self.current_epoch // settings.decay_every)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return self.runtime.optimizer(self.network, self.settings.learning_rate)

    def on_train_epoch_start(self) -> None:
        for group in self.trainer.optimizers[0].param_groups:
            group["lr"] = self.learning_rate
        # Losses add up on the device, and are read once an epoch, so that no step waits for a GPU.
        self._sums, self._counts = torch.zeros(2, device=self.device), [0, 0]
        self._start, self._means = time.perf_counter(), []
        # Not in a first epoch, where the weights are still far from where they end.
        if self.settings.average and 0 < self.current_epoch == self.settings.epochs - 1:
            self._means = [(weights.data, torch.zeros_like(weights)) for weights in self.parameters()]

    def training_step(self, batch: list[Tensor]) -> None:
        optimizer = self.optimizers()
        assert not isinstance(optimizer, list)
        optimizer.zero_grad()
        self._add(0, self.runtime.backpropagate(self.network, self.loss, *batch), len(batch[0]))
        optimizer.step()

    def on_train_batch_end(self, outputs: object, batch: object, batch_idx: int) -> None:
        for weights, mean in self._means:
            mean.lerp_(weights, 1 / (batch_idx + 1))

    def on_validation_epoch_start(self) -> None:
        """The schedule ends while each step still shakes the weights; their mean is the better network."""
        for weights, mean in self._means:
            weights.copy_(mean)

    def validation_step(self, batch: list[Tensor]) -> None:
        images, *targets = batch
        self._add(1, self.loss(self.runtime.predict(self.network, images), *targets), len(images))

    def on_validation_epoch_end(self) -> None:
        fitted, held_out = (
            total / count for total, count in zip(self._sums.tolist(), self._counts, strict=True)
        )
        if not math.isfinite(fitted):
            raise ValueError(
                f"training diverged in epoch {self.current_epoch + 1}; lower training.learning_rate"
            )
        self.history.append(
            {
                "epoch": self.current_epoch + 1,
                "train_loss": fitted,
                f"{self.settings.holdout}_loss": held_out,
                "learning_rate": self.learning_rate,
                "seconds": time.perf_counter() - self._start,
            }
        )

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["history"] = self.history

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.history = checkpoint["history"]

    def _add(self, part: int, loss: Tensor, count: int) -> None:
        self._sums[part].add_(loss, alpha=count)
        self._counts[part] += count
