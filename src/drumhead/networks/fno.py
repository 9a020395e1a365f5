"""The Fourier neural operator that predicts eigenfunctions (section 3.2 of the paper)."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from drumhead.approx.spectral import SpectralConvolution, cell_centers, frequencies
from drumhead.networks.image_network import ImageNetwork, OutputLayer

DEPTH = 4
MODES = (9, 16)  # "16 in both directions": a real field needs only half of them along one axis
PIXEL_WEIGHT = 4.5  # large, so that from the start the activations bend within a partly covered pixel
PIECE_VALUES = 2**20  # in one activation of a piece of a batch


class EigenfunctionFNO(ImageNetwork):
    """(batch, 1, d, d) images to (batch, outputs, d, d) eigenfunctions, with d hidden channels.

    Values outside the domain and the sign of each function mean nothing: the loss ignores both. With
    `normalize`, each function has unit L2 norm on the domain, like its target.

    The spectral weights of frequency k are stored divided by gain / (1 + |k|)^falloff. That leaves the family
    of functions as it is, but Adam then moves the low frequencies faster than the high ones.
    """

    coordinates: Tensor
    gains: Tensor

    def __init__(
        self,
        resolution: int = 32,
        outputs: int = 1,
        *,
        normalize: bool = True,
        gain: float = 4.0,
        falloff: float = 0.7,
    ) -> None:
        super().__init__(resolution, outputs, normalize=normalize, gain=gain, falloff=falloff)
        if resolution < max(MODES):
            raise ValueError(f"resolution must be at least {max(MODES)}, not {resolution}")
        self.normalize, self.piece = normalize, max(8, PIECE_VALUES // resolution**3)
        self.lift = nn.Linear(3, resolution)
        nn.init.uniform_(self.lift.weight[:, 0], -PIXEL_WEIGHT, PIXEL_WEIGHT)
        self.lift.bias.data.copy_(self.lift.weight.data[:, 0])  # an empty pixel then adds nothing
        self.blocks = nn.ModuleList(FourierBlock(resolution) for _ in range(DEPTH))
        self.output = OutputLayer(resolution, outputs)
        coordinates = cell_centers((resolution, resolution)).float()
        gains = gain / (1 + np.hypot(*np.ix_(*frequencies(MODES)))) ** falloff
        self.register_buffer("coordinates", coordinates, persistent=False)
        self.register_buffer("gains", torch.from_numpy(gains).float(), persistent=False)

    def forward(self, images: Tensor) -> Tensor:
        pixels = self.centered(images).permute(2, 3, 0, 1)
        field = self.lift(torch.cat([pixels, self.coordinates.expand(-1, -1, len(images), -1)], dim=-1))
        for block in self.blocks:
            field = block(field, self.gains)
        modes = self.output(field).permute(2, 3, 0, 1).contiguous()
        return _normalized(modes, images) if self.normalize else modes


class FourierBlock(nn.Module):
    """Equation 24, on (d, d, batch, channels), where a 1 by 1 convolution is a dense layer."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.spectral = SpectralConvolution(channels, MODES)
        for weights in self.spectral.parameters():
            nn.init.normal_(weights, std=0.005 / channels**0.5)
        first, second = nn.Linear(channels, channels), nn.Linear(channels, channels)
        nn.init.normal_(first.weight, std=(2 / channels) ** 0.5)
        nn.init.normal_(second.weight, std=(0.5 / channels) ** 0.5)
        self.local = nn.Sequential(first, nn.GELU(), second)

    def forward(self, field: Tensor, gains: Tensor) -> Tensor:
        return functional.gelu(self.spectral(field, gains) + self.local(field))


def _normalized(modes: Tensor, images: Tensor) -> Tensor:
    """Over the pixels at least half as covered as the fullest, of which even a sliver has some."""
    inside = 2 * images >= images.amax((2, 3), keepdim=True)
    return modes * ((modes * inside).square().mean((2, 3), keepdim=True) + 1e-12).rsqrt()
