"""The Lightning data module: all samples stay on the device, and a batch is one indexing of each tensor."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import torch
from pytorch_lightning import LightningDataModule
from torch import Tensor

from drumhead.experiments.samples import Samples
from drumhead.experiments.settings import Training


@dataclass(frozen=True)
class Batches:
    tensors: list[Tensor]
    size: int
    order: Callable[[int], np.ndarray]  # of that many samples; asked anew on each pass

    def __len__(self) -> int:
        return -(-len(self.tensors[0]) // self.size)

    def __iter__(self) -> Iterator[list[Tensor]]:
        images = self.tensors[0]
        for chosen in torch.from_numpy(self.order(len(images))).to(images.device).split(self.size):
            yield [tensor[chosen] for tensor in self.tensors]


class SampleModule(LightningDataModule):
    def __init__(self, fitted: Samples, held_out: Samples, training: Training, device: torch.device) -> None:
        super().__init__()
        self.training = training
        self.fitted, self.held_out = (
            [torch.from_numpy(array).to(device) for array in samples.arrays] for samples in (fitted, held_out)
        )

    def train_dataloader(self) -> Batches:
        return Batches(self.fitted, self.training.batch_size, self._shuffled)

    def val_dataloader(self) -> Batches:
        return Batches(self.held_out, 256, np.arange)

    def _shuffled(self, count: int) -> np.ndarray:
        """A function of the seed and the epoch alone, so that a resumed run sees the same batches."""
        assert self.trainer is not None
        return np.random.default_rng([self.training.seed, self.trainer.current_epoch]).permutation(count)
