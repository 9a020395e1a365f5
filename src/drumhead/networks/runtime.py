"""Where and in what precision a network runs, and the training step that suits the place."""

import ctypes
import platform
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor, nn

PRECISIONS = ("auto", "bf16", "fp32")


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
        if device == "auto":
            device = torch.accelerator.current_accelerator(check_available=True) or "cpu"
        device = torch.device(device)
        if precision == "auto":
            precision = "bf16" if _has_bfloat16(device) else "fp32"
        return cls(device, precision)

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.precision == "bf16")

    def optimizer(self, network: nn.Module, learning_rate: float) -> torch.optim.Adam:
        """Fused Adam for a network that is on this device. From here on the process reuses freed memory."""
        keep_freed_memory()
        return torch.optim.Adam(network.parameters(), lr=learning_rate, fused=True)

    def backpropagate(
        self, network: nn.Module, loss: Callable[..., Tensor], images: Tensor, *targets: Tensor
    ) -> Tensor:
        """Add the gradient of `loss(network(images), *targets)`, a mean over the batch, and return the loss.

        A CPU takes the batch in pieces of `network.piece` samples, whose activations stay in its cache.
        """
        piece = getattr(network, "piece", None) if self.device.type == "cpu" else None
        pieces = (tensor.to(self.device).split(piece or len(images)) for tensor in (images, *targets))
        total = torch.zeros((), device=self.device)
        for inputs, *expected in zip(*pieces, strict=True):
            with self.autocast():
                predicted = network(inputs)
            share = loss(predicted, *expected) * (len(inputs) / len(images))
            share.backward()
            total += share.detach()
        return total

    @torch.no_grad()
    def predict(self, network: nn.Module, images: Tensor) -> Tensor:
        """The outputs in evaluation mode for any number of images, on the device where the images are."""
        piece = getattr(network, "piece", None) or 32 if self.device.type == "cpu" else 256
        training = network.training
        network.eval()
        try:
            with self.autocast():
                outputs = [network(part.to(self.device)).to(images.device) for part in images.split(piece)]
        finally:
            network.train(training)
        return torch.cat(outputs)


def keep_freed_memory() -> None:
    """Stop glibc from returning activations to the kernel: faulting them in again outweighs the arithmetic."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3  # from malloc.h
        ctypes.CDLL(None).mallopt(trim_threshold, 2**31 - 1)
        ctypes.CDLL(None).mallopt(mmap_threshold, 2**30)


def _has_bfloat16(device: torch.device) -> bool:
    """Emulated bfloat16 is several times slower than float32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    return device.type == "cpu" and any(map(torch.cpu.get_capabilities().get, ["avx512_bf16", "amx_bf16"]))
