"""What the paper's two networks share."""

import torch
from torch import Tensor, nn


class ImageNetwork(nn.Module):
    """A network that reads (batch, 1, resolution, resolution) images with pixels in [0, 1]."""

    piece: int | None = None  # samples that a CPU should take at a time; None where a batch cannot be split

    def __init__(self, resolution: int, outputs: int, **options: object) -> None:
        super().__init__()
        if outputs < 1:
            raise ValueError(f"outputs must be at least 1, not {outputs}")
        self.resolution, self.outputs, self.options = resolution, outputs, options

    @property
    def arguments(self) -> dict[str, object]:
        """What rebuilds this network, for its weights file."""
        return {"resolution": self.resolution, "outputs": self.outputs, **self.options}

    def centered(self, images: Tensor) -> Tensor:
        """The images with pixels in [-1, 1], after a check of their shape."""
        size = self.resolution
        if images.shape[1:] != (1, size, size):
            raise ValueError(
                f"expected images of shape (batch, 1, {size}, {size}), not {tuple(images.shape)}"
            )
        return 2 * images.to(next(self.parameters()).dtype) - 1


class OutputLayer(nn.Linear):
    """A dense layer that autocast leaves alone: bfloat16 would round a prediction by up to 0.4%."""

    def forward(self, features: Tensor) -> Tensor:
        with torch.autocast(features.device.type, enabled=False):
            return super().forward(features.to(self.weight.dtype))
