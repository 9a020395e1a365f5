"""The convolutional network that predicts eigenvalues (section 3.1 of the paper)."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from drumhead.approx.spectral import correlate
from drumhead.networks.image_network import ImageNetwork, OutputLayer

# Of each block. The paper gives those at 32 pixels, and only their number at 64.
CHANNELS = {32: (64, 128, 256), 64: (16, 32, 64, 128)}
KERNELS = (7, 5, 3, 3)
TYPICAL_AREA, TYPICAL_PERIMETER = 0.35, 2.7  # of a random domain in the unit square


class EigenvalueCNN(ImageNetwork):
    """(batch, 1, d, d) images to the (batch, outputs) lowest eigenvalues of the domains in the unit square.

    The last layer sets a positive factor on the eigenvalues of a typical domain, so that training starts at
    the right size for every index and targets need no scaling. `channels` are those of the blocks, and
    `widths` those of the first two dense layers. `gain` scales what enters and leaves the dense layers: Adam
    first moves all of a layer's weights at once, which unscaled would overshoot.
    """

    typical: Tensor

    def __init__(
        self,
        resolution: int = 32,
        outputs: int = 1,
        *,
        channels: Sequence[int] | None = None,
        widths: Sequence[int] = (256, 128),
        gain: float = 0.3,
    ) -> None:
        if resolution not in CHANNELS:
            raise ValueError(f"resolution must be 32 or 64, not {resolution}")
        channels = CHANNELS[resolution] if channels is None else channels
        if len(channels) != len(CHANNELS[resolution]) or len(widths) != 2:
            raise ValueError(
                f"at {resolution} pixels there are {len(CHANNELS[resolution])} channels and 2 widths, "
                f"not {list(channels)} and {list(widths)}"
            )
        super().__init__(resolution, outputs, channels=list(channels), widths=list(widths), gain=gain)
        self.gain = gain
        self.blocks = nn.ModuleList(map(ConvolutionBlock, [1, *channels], channels, KERNELS))
        first, second = widths
        self.dense = nn.Sequential(
            nn.Linear(4 * 4 * channels[-1], first), nn.ReLU(), nn.Linear(first, second), nn.ReLU()
        )
        self.output = OutputLayer(second, outputs)
        self.register_buffer("typical", _weyl_eigenvalues(outputs))
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, images: Tensor) -> Tensor:
        features = images = self.centered(images)
        for block in self.blocks:
            images = images[..., ::2, ::2]
            features = block(features, images)
        features = self.dense(self.gain * features.permute(0, 2, 3, 1).flatten(1))
        # A plain exponential can underflow after one long step, and then has no gradient to return by.
        return self.typical * torch.exp(2 * torch.asinh(self.gain * self.output(features)))


class ConvolutionBlock(nn.Module):
    """Equation 16, with the skip connection reading the downsampled image."""

    def __init__(self, before: int, channels: int, kernel: int) -> None:
        super().__init__()
        self.convolution = Convolution(before, channels, kernel, padding=kernel // 2, bias=False)
        self.normalization = nn.BatchNorm2d(channels)
        self.skip = nn.Linear(1, channels)
        self.convolution.weight.data *= 3  # the normalization undoes this, so it only shortens Adam's steps
        nn.init.constant_(self.normalization.bias, -1)  # few active units pass on less of a batch's noise
        for parameter in self.skip.parameters():
            nn.init.uniform_(parameter, -0.1, 0.1)  # the default, up to 1, would drown the convolution

    def forward(self, features: Tensor, image: Tensor) -> Tensor:
        # ReLU commutes with the maximum, and after it has a quarter of the pixels to visit.
        pooled = functional.max_pool2d(self.normalization(self.convolution(features)), 2)
        return pooled.relu() + self.skip(image.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)


class Convolution(nn.Conv2d):
    """On a CPU, takes a wide kernel through Fourier space if there are channels and samples to repay that."""

    def forward(self, features: Tensor) -> Tensor:
        wide = self.kernel_size[0] >= 5 and self.in_channels >= 64
        if not (wide and features.is_cpu and len(features) >= 16):
            return super().forward(features)
        field = correlate(features.permute(2, 3, 0, 1), self.weight.permute(2, 3, 1, 0))
        return field.permute(2, 3, 0, 1).contiguous(memory_format=torch.channels_last)


def _weyl_eigenvalues(count: int) -> Tensor:
    """Where Weyl's count (area lambda - perimeter sqrt(lambda)) / 4 pi reaches 1/2, 3/2, ..."""
    discriminant = TYPICAL_PERIMETER**2 + 16 * math.pi * TYPICAL_AREA * (torch.arange(count) + 0.5)
    return ((TYPICAL_PERIMETER + discriminant.sqrt()) / (2 * TYPICAL_AREA)) ** 2
