"""The Fourier neural operator that predicts eigenfunctions (section 3.2 of the paper)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from drumhead.approx.spectral import SpectralConvolution, cell_centers
from drumhead.networks.image_network import ImageNetwork, OutputLayer

DEPTH = 4
MODES = (9, 16)  # "16 in both directions": a real field needs only half of them along one axis
PIXEL_WEIGHT = 4.5  # large, so that from the start the activations bend within a partly covered pixel
PIECE_VALUES = 2**20  # in one activation of a piece of a batch


class EigenfunctionFNO(ImageNetwork):
    """(batch, 1, d, d) images to (batch, outputs, d, d) eigenfunctions, with d hidden channels.

    Values outside the domain and the sign of each function mean nothing: the loss ignores both.
    """

    coordinates: Tensor

    def __init__(self, resolution: int = 32, outputs: int = 1) -> None:
        super().__init__(resolution, outputs)
        if resolution < max(MODES):
            raise ValueError(f"resolution must be at least {max(MODES)}, not {resolution}")
        self.piece = max(8, PIECE_VALUES // resolution**3)
        self.lift = nn.Linear(3, resolution)
        nn.init.uniform_(self.lift.weight[:, 0], -PIXEL_WEIGHT, PIXEL_WEIGHT)
        self.blocks = nn.Sequential(*(FourierBlock(resolution) for _ in range(DEPTH)))
        self.output = OutputLayer(resolution, outputs)
        coordinates = cell_centers((resolution, resolution)).float()
        self.register_buffer("coordinates", coordinates, persistent=False)

    def forward(self, images: Tensor) -> Tensor:
        pixels = self.centered(images).permute(2, 3, 0, 1)
        field = torch.cat([pixels, self.coordinates.expand(-1, -1, len(images), -1)], dim=-1)
        return self.output(self.blocks(self.lift(field))).permute(2, 3, 0, 1).contiguous()


class FourierBlock(nn.Module):
    """Equation 24, on (d, d, batch, channels), where a 1 by 1 convolution is a dense layer."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.spectral = SpectralConvolution(channels, MODES)
        first, second = nn.Linear(channels, channels), nn.Linear(channels, channels)
        nn.init.normal_(first.weight, std=(2 / channels) ** 0.5)
        nn.init.normal_(second.weight, std=(0.5 / channels) ** 0.5)
        self.local = nn.Sequential(first, nn.GELU(), second)

    def forward(self, field: Tensor) -> Tensor:
        return functional.gelu(self.spectral(field) + self.local(field))
