"""The surrogate's batches, loss and optimizers."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from pytorch_lightning import LightningDataModule
from torch import Tensor

from drumhead.experiments.learner import Learner
from drumhead.experiments.settings import Training
from drumhead.experiments.surrogate.labels import Labelled
from drumhead.networks.wall import WallNetwork
from drumhead.surrogate.estimates import HIGHEST_VALUE
from drumhead.surrogate.placement import fits, place
from drumhead.surrogate.projection import Projection, project
from drumhead.surrogate.ritz import ritz_pairs

NODES = (350, 1100)  # the range of the training lattices
_QUANTILE = 0.95  # of the error, which the estimate learns before it is calibrated


@dataclass(frozen=True, eq=False)
class Batch:
    projection: Projection
    values: Tensor  # (domains, MODES) in lattice units
    resolved: Tensor  # (domains, MODES) those that prediction would not refuse


def surrogate_loss(network: WallNetwork, batch: Batch) -> Tensor:
    """The values' relative error, plus the pinball loss of the logarithm of its estimate."""
    pairs = ritz_pairs(network, batch.projection)
    errors = ((pairs.values / batch.values - 1)[batch.resolved].square() + 1e-10).sqrt()
    estimates = pairs.errors[batch.resolved]
    # Dividing by the root of the estimate keeps the hardest shapes from having the only say.
    accuracy = errors / (1e-3 * estimates.detach()).sqrt()
    excess = (errors.detach() / estimates).log()
    return (accuracy + 0.3 * torch.maximum(_QUANTILE * excess, (_QUANTILE - 1) * excess)).mean()


class LatticeModule(LightningDataModule):
    """Each epoch lays a new lattice on every shape, so that one label teaches many configurations."""

    def __init__(
        self, fitted: Labelled, held_out: Labelled, training: Training, device: torch.device
    ) -> None:
        super().__init__()
        self.fitted, self.held_out, self.training, self.device = fitted, held_out, training, device

    def train_dataloader(self) -> "_Batches":
        return _Batches(self, self.fitted, fresh=True)

    def val_dataloader(self) -> "_Batches":
        return _Batches(self, self.held_out, fresh=False)

    def transfer_batch_to_device(self, batch: Batch, *_: Any, **__: Any) -> Batch:
        return batch


@dataclass(frozen=True, eq=False)
class _Batches:
    module: LatticeModule
    labelled: Labelled
    fresh: bool

    def __iter__(self) -> Iterator[Batch]:
        training, trainer, device = self.module.training, self.module.trainer, self.module.device
        assert trainer is not None
        rng = np.random.default_rng([training.seed, trainer.current_epoch * self.fresh])
        order = rng.permutation(np.flatnonzero(fits(self.labelled.domains, NODES[0])))
        for chosen in np.array_split(order, -(-len(order) // training.batch_size)):
            placement = place(
                [self.labelled.domains[index] for index in chosen], int(rng.integers(*NODES)), rng
            )
            values = self.labelled.values[chosen] / abs(placement.factors[:, None]) ** 2
            yield Batch(
                project(placement, device=device),
                torch.tensor(values, dtype=torch.float32, device=device),
                torch.tensor(placement.resolved[:, None] & (values < HIGHEST_VALUE), device=device),
            )


class SurrogateLearner(Learner):
    """Muon for the hidden layers, and Adam for the rest."""

    def configure_optimizers(self) -> Any:
        hidden = {name: p for name, p in self.network.named_parameters() if "body" in name and p.ndim == 2}
        others = [parameter for name, parameter in self.network.named_parameters() if name not in hidden]
        muon = torch.optim.Muon(list(hidden.values()), weight_decay=0.01, adjust_lr_fn="match_rms_adamw")
        return [torch.optim.Adam(others, betas=(0.9, 0.98), fused=True), muon]

    def training_step(self, batch: Any) -> None:
        self.network.zero_grad()
        loss = self.loss(self.network, batch)
        loss.backward()
        # A basis that collapsed gives NaN; its batch is passed over.
        if torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0).isfinite():
            self._add(0, loss.detach(), len(batch.values))
            for optimizer in self.trainer.optimizers:
                optimizer.param_groups[0]["lr"] = self.learning_rate
                optimizer.step()

    def validation_step(self, batch: Any) -> None:
        self._add(1, self.loss(self.network, batch), len(batch.values))
