"""Where and in what precision a network runs, and the training step that suits the place."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Self

import torch
from torch import Tensor, nn

from drumhead.networks.cores import deal, keep_freed_memory

PRECISIONS = ("auto", "bf16", "fp32")
SMALLEST_PIECE = 8  # samples; with fewer, the time goes on handling the weights
CPU_BATCH, GPU_BATCH = 32, 256  # for predictions


@dataclass(frozen=True)
class Runtime:
    """A device and a precision. Weights, outputs and losses are float32 in either precision."""

    device: torch.device
    precision: str  # "bf16" or "fp32"

    @classmethod
    def choose(cls, *, device: str | torch.device = "auto", precision: str = "auto") -> Self:
        """A GPU if there is one, and bfloat16 if the device has instructions for it."""
        if precision not in PRECISIONS:
            raise ValueError(f"precision must be one of {', '.join(PRECISIONS)}, not {precision!r}")
        device = _available(device)
        if precision == "auto":
            precision = "bf16" if _has_bfloat16(device) else "fp32"
        return cls(device, precision)

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.precision == "bf16")

    def optimizer(self, network: nn.Module, learning_rate: float) -> torch.optim.Adam:
        """Fused Adam for a network that is on this device. From here on the process reuses freed memory.

        A network asks for decoupled weight decay through a method `parameter_groups`.
        """
        keep_freed_memory()
        groups = getattr(network, "parameter_groups", network.parameters)()
        return torch.optim.Adam(groups, lr=learning_rate, fused=True, decoupled_weight_decay=True)

    def backpropagate(
        self, network: nn.Module, loss: Callable[..., Tensor], images: Tensor, *targets: Tensor
    ) -> Tensor:
        """Add the gradient of `loss(network(images), *targets)`, a mean over the batch, and return the loss.

        If the network has a `piece` size, a CPU takes the batch in such pieces, which bounds the memory and
        lets each thread work alone. The sum is taken in a fixed order, so it is the same on every run.
        """
        parameters = [parameter for parameter in network.parameters() if parameter.requires_grad]

        def differentiate(piece: Sequence[Tensor]) -> Sequence[Tensor]:
            inputs, *expected = (tensor.to(self.device) for tensor in piece)
            with self.autocast():
                predicted = network(inputs)
            share = loss(predicted, *expected) * (len(inputs) / len(images))
            return share.detach(), *torch.autograd.grad(share, parameters, materialize_grads=True)

        size = self._piece_size(network, len(images)) or len(images)
        pieces = list(zip(*(tensor.split(size) for tensor in (images, *targets)), strict=True))
        total, *gradients = reduce(_add, deal(lambda run: reduce(_add, map(differentiate, run)), pieces))
        torch.autograd.backward(
            parameters, gradients
        )  # lays each out like its parameter, as fused Adam needs
        return total

    def predict(self, network: nn.Module, images: Tensor) -> Tensor:
        """The outputs in evaluation mode for any number of images, on the device where the images are."""

        def evaluate(run: Sequence[Tensor]) -> list[Tensor]:
            with torch.no_grad(), self.autocast():
                return [network(piece.to(self.device)).to(images.device) for piece in run]

        training = network.training
        network.eval()
        try:
            if self.device.type == "cpu":
                runs = deal(evaluate, images.split(self._piece_size(network, len(images)) or CPU_BATCH))
            else:
                runs = [evaluate(images.split(GPU_BATCH))]
        finally:
            network.train(training)
        return torch.cat([outputs for run in runs for outputs in run])

    def _piece_size(self, network: nn.Module, samples: int) -> int | None:
        """At most `network.piece`, and less where that would leave a thread idle."""
        largest = getattr(network, "piece", None)
        if largest is None or self.device.type != "cpu":
            return None
        return min(largest, max(SMALLEST_PIECE, math.ceil(samples / torch.get_num_threads())))


def _available(name: str | torch.device) -> torch.device:
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    if name == "auto":
        return accelerator or torch.device("cpu")
    names = ["auto", "cpu"]
    if accelerator is not None:
        numbered = [f"{accelerator.type}:{index}" for index in range(torch.accelerator.device_count())]
        names += [accelerator.type, *numbered]
    if str(name) not in names:
        raise ValueError(f"on this machine device must be one of {', '.join(names)}, not {str(name)!r}")
    return torch.device(name)


def _has_bfloat16(device: torch.device) -> bool:
    """Emulated bfloat16 is several times slower than float32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    return device.type == "cpu" and any(map(torch.cpu.get_capabilities().get, ["avx512_bf16", "amx_bf16"]))


def _add(totals: Sequence[Tensor], terms: Sequence[Tensor]) -> Sequence[Tensor]:
    return [total + term for total, term in zip(totals, terms, strict=True)]
