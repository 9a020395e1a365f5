"""The Fourier neural operator that predicts eigenfunctions (section 3.2 of the paper)."""

from collections.abc import Callable, Iterable
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from drumhead.approx.spectral import SpectralConvolution, cell_centers, frequencies, multiply_modes
from drumhead.networks.image_network import ImageNetwork, OutputLayer

DEPTH = 4
MODES = (9, 16)  # "16 in both directions": a real field needs only half of them along one axis
PIXEL_WEIGHT = 4.5  # large, so that from the start the activations bend within a partly covered pixel
PIECE_VALUES = 2**20  # in one activation of a piece of a batch
ROW_STEP = 1024  # torch compiles a CPU kernel for each size of a matrix product, so sizes should recur


class EigenfunctionFNO(ImageNetwork):
    """(batch, 1, d, d) images to (batch, outputs, d, d) eigenfunctions, with d hidden channels.

    Each function is zero on the empty pixels, and its sign means nothing. With `normalize`, it has unit L2
    norm on the domain, like its target.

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
        coordinates = self.coordinates.expand(-1, -1, len(images), -1)
        inputs = torch.cat([pixels, coordinates, torch.ones_like(pixels)], dim=-1)
        lift = torch.column_stack([self.lift.weight, self.lift.bias])
        first, second, third, last = cast(Iterable[FourierBlock], self.blocks)
        field = third(second(first.lifted(inputs, lift, self.gains), self.gains), self.gains)
        convolved = last.spectral(field, self.gains)
        modes = _where_covered(images, lambda *terms: self.output(last.pointwise(*terms)), field, convolved)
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
        return self.pointwise(field, self.spectral(field, gains))

    def pointwise(self, field: Tensor, convolved: Tensor) -> Tensor:
        """All that follows the spectral convolution, in which no pixel needs another."""
        return functional.gelu(convolved + self.local(field))

    def lifted(self, inputs: Tensor, lift: Tensor, gains: Tensor) -> Tensor:
        """The block at `inputs @ lift.T`. Both branches start linearly, so their weights absorb the lift."""
        dense, lifts = cast(nn.Linear, self.local[0]), lift.T.expand(*MODES, -1, -1)
        real, imaginary = lifts @ self.spectral.real, lifts @ self.spectral.imaginary
        local = self.local[1:](functional.linear(inputs, dense.weight @ lift, dense.bias))
        return functional.gelu(multiply_modes(inputs, real, imaginary, gains=gains) + local)


def _where_covered(images: Tensor, function: Callable[..., Tensor], *fields: Tensor) -> Tensor:
    """A pointwise function of (d, d, batch, channels) fields, as images that are zero on the empty pixels."""
    covered = images.permute(2, 3, 0, 1).reshape(-1, 1) > 0
    tables = [field.flatten(0, 2) for field in fields]
    if images.is_cpu:  # over half of the pixels are empty, and can be skipped
        rows = covered.nonzero()[:, 0]
        padded = functional.pad(rows, (0, -len(rows) % ROW_STEP))
        some = function(*(table.index_select(0, padded) for table in tables))[: len(rows)]
        values = some.new_zeros(len(covered), some.shape[1]).index_copy(0, rows, some)
    else:  # a GPU would have to wait for their count
        values = function(*tables) * covered
    return values.unflatten(0, fields[0].shape[:3]).permute(2, 3, 0, 1).contiguous()


def _normalized(modes: Tensor, images: Tensor) -> Tensor:
    """Over the pixels at least half as covered as the fullest, of which even a sliver has some."""
    inside = 2 * images >= images.amax((2, 3), keepdim=True)
    return modes * ((modes * inside).square().mean((2, 3), keepdim=True) + 1e-12).rsqrt()
