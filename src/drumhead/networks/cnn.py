"""The convolutional network that predicts eigenvalues (section 3.1 of the paper)."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from drumhead.networks.image_network import ImageNetwork, OutputLayer

# (channels, kernel size) of each block. The paper gives those at 32 pixels, and only their number at 64.
BLOCKS = {32: [(64, 7), (128, 5), (256, 3)], 64: [(32, 7), (64, 5), (128, 3), (256, 3)]}
GAIN = 0.1  # Adam first moves all of a layer's weights at once, which unscaled would overshoot
TYPICAL_AREA, TYPICAL_PERIMETER = 0.35, 2.7  # of a random domain in the unit square


class EigenvalueCNN(ImageNetwork):
    """(batch, 1, d, d) images to the (batch, outputs) lowest eigenvalues of the domains in the unit square.

    The last layer sets a positive factor on the eigenvalues of a typical domain, so that training starts at
    the right size for every index and targets need no scaling.
    """

    typical: Tensor

    def __init__(self, resolution: int = 32, outputs: int = 1) -> None:
        super().__init__(resolution, outputs)
        if resolution not in BLOCKS:
            raise ValueError(f"resolution must be 32 or 64, not {resolution}")
        self.blocks = nn.ModuleList()
        before = 1
        for channels, kernel in BLOCKS[resolution]:
            self.blocks.append(ConvolutionBlock(before, channels, kernel))
            before = channels
        self.dense = nn.Sequential(nn.Linear(4 * 4 * before, 512), nn.ReLU(), nn.Linear(512, 128), nn.ReLU())
        self.output = OutputLayer(128, outputs)
        self.register_buffer("typical", _weyl_eigenvalues(outputs))
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, images: Tensor) -> Tensor:
        features = images = self.centered(images)
        for block in self.blocks:
            images = images[..., ::2, ::2]
            features = block(features, images)
        features = self.dense(GAIN * features.permute(0, 2, 3, 1).flatten(1))
        # A plain exponential can underflow after one long step, and then has no gradient to return by.
        return self.typical * torch.exp(2 * torch.asinh(GAIN * self.output(features)))


class ConvolutionBlock(nn.Module):
    """Equation 16, with the skip connection reading the downsampled image."""

    def __init__(self, before: int, channels: int, kernel: int) -> None:
        super().__init__()
        self.convolution = nn.Conv2d(before, channels, kernel, padding=kernel // 2, bias=False)
        self.normalization = nn.BatchNorm2d(channels)
        self.skip = nn.Linear(1, channels)
        for parameter in self.skip.parameters():
            nn.init.uniform_(parameter, -0.1, 0.1)  # the default, up to 1, would drown the convolution

    def forward(self, features: Tensor, image: Tensor) -> Tensor:
        # ReLU commutes with the maximum, and after it has a quarter of the pixels to visit.
        pooled = functional.max_pool2d(self.normalization(self.convolution(features)), 2)
        return pooled.relu() + self.skip(image.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)


def _weyl_eigenvalues(count: int) -> Tensor:
    """Where Weyl's count (area lambda - perimeter sqrt(lambda)) / 4 pi reaches 1/2, 3/2, ..."""
    discriminant = TYPICAL_PERIMETER**2 + 16 * math.pi * TYPICAL_AREA * (torch.arange(count) + 0.5)
    return ((TYPICAL_PERIMETER + discriminant.sqrt()) / (2 * TYPICAL_AREA)) ** 2
