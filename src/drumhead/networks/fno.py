"""The Fourier neural operator that predicts eigenfunctions (section 3.2 of the paper)."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any, cast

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
    of functions as it is, but Adam then moves the low frequencies faster than the high ones. They alone have
    a `weight_decay`.
    """

    shortcuts = True  # false runs each layer in turn, for hooks and for `torch.func.vmap`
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
        weight_decay: float = 0.0,
    ) -> None:
        super().__init__(
            resolution, outputs, normalize=normalize, gain=gain, falloff=falloff, weight_decay=weight_decay
        )
        if resolution < max(MODES):
            raise ValueError(f"resolution must be at least {max(MODES)}, not {resolution}")
        if not 0 <= weight_decay < np.inf:
            raise ValueError(f"weight_decay must be finite and at least 0, not {weight_decay}")
        self.normalize, self.piece = normalize, max(8, PIECE_VALUES // resolution**3)
        self.weight_decay = weight_decay
        self.lift = nn.Linear(3, resolution)
        nn.init.uniform_(self.lift.weight[:, 0], -PIXEL_WEIGHT, PIXEL_WEIGHT)
        self.lift.bias.data.copy_(self.lift.weight.data[:, 0])  # an empty pixel then adds nothing
        self.blocks = nn.ModuleList(FourierBlock(resolution) for _ in range(DEPTH))
        self.output = OutputLayer(resolution, outputs)
        coordinates = cell_centers((resolution, resolution)).float()
        gains = gain / (1 + np.hypot(*np.ix_(*frequencies(MODES)))) ** falloff
        self.register_buffer("coordinates", coordinates, persistent=False)
        self.register_buffer("gains", torch.from_numpy(gains).float(), persistent=False)

    def parameter_groups(self) -> list[dict[str, Any]]:
        """For an optimizer whose weight decay is decoupled, as in AdamW."""
        layers = [layer for layer in self.modules() if isinstance(layer, SpectralConvolution)]
        spectral = {weights for layer in layers for weights in layer.parameters()}
        by_decay = defaultdict(list)
        for weights in self.parameters():
            by_decay[self.weight_decay if weights in spectral else 0.0].append(weights)
        return [{"params": group, "weight_decay": decay} for decay, group in by_decay.items()]

    def forward(self, images: Tensor) -> Tensor:
        pixels = self.centered(images).permute(2, 3, 0, 1)
        inputs = torch.cat([pixels, self.coordinates.expand(-1, -1, len(images), -1)], dim=-1)
        covered = images.permute(2, 3, 0, 1) != 0
        # A GPU would have to wait for the count of covered pixels, and a compiler cannot know it.
        if self.shortcuts and self._is_stock() and images.is_cpu and not torch.compiler.is_compiling():
            outputs = self._by_shortcuts(inputs, covered)
        else:
            field = self.lift(inputs)
            for block in self.blocks:
                field = block(field, self.gains)
            outputs = self.output(field) * covered
        modes = outputs.permute(2, 3, 0, 1).contiguous()
        return _normalized(modes, images) if self.normalize else modes

    def _is_stock(self) -> bool:
        layers = [self.lift, *self.blocks, self.output]
        return list(map(type, layers)) == [nn.Linear, *[FourierBlock] * DEPTH, OutputLayer]

    def _by_shortcuts(self, inputs: Tensor, covered: Tensor) -> Tensor:
        """The first block absorbs the lift, and the last skips the empty pixels, which are over half."""
        first, second, third, last = cast(Iterable[FourierBlock], self.blocks)
        field = third(second(first.lifted(inputs, self.lift, self.gains), self.gains), self.gains)
        convolved = last.spectral(field, self.gains)
        return _only_where(covered, lambda *terms: self.output(last.pointwise(*terms)), field, convolved)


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

    def lifted(self, inputs: Tensor, lift: nn.Linear, gains: Tensor) -> Tensor:
        """The block at `lift(inputs)`. Both branches start linearly, so their weights can take the lift."""
        inputs, matrix = functional.pad(inputs, (0, 1), value=1), torch.column_stack([lift.weight, lift.bias])
        dense, matrices = cast(nn.Linear, self.local[0]), matrix.T.expand(*MODES, -1, -1)
        real, imaginary = matrices @ self.spectral.real, matrices @ self.spectral.imaginary
        local = self.local[1:](functional.linear(inputs, dense.weight @ matrix, dense.bias))
        return functional.gelu(multiply_modes(inputs, real, imaginary, gains=gains) + local)


def _only_where(chosen: Tensor, function: Callable[..., Tensor], *fields: Tensor) -> Tensor:
    """`function(*fields) * chosen`, for a pointwise function of (d, d, batch, channels) fields."""
    rows = chosen.flatten().nonzero()[:, 0]
    padded = functional.pad(rows, (0, -len(rows) % ROW_STEP))
    values = function(*(field.flatten(0, 2).index_select(0, padded) for field in fields))[: len(rows)]
    zeros = values.new_zeros(chosen.numel(), values.shape[1])
    return zeros.index_copy(0, rows, values).unflatten(0, chosen.shape[:3])


def _normalized(modes: Tensor, images: Tensor) -> Tensor:
    """Over the pixels at least half as covered as the fullest, of which even a sliver has some."""
    inside = 2 * images >= images.amax((2, 3), keepdim=True)
    return modes * ((modes * inside).square().mean((2, 3), keepdim=True) + 1e-12).rsqrt()
