"""The spectral convolution of a Fourier neural operator (Li et al., 2021)."""

import math
from collections.abc import Sequence
from functools import lru_cache

import torch
from torch import Tensor, nn


class SpectralConvolution(nn.Module):
    """Multiply the lowest Fourier modes by learned complex matrices, and drop the others.

    It maps (*grid, batch, channels) to the same shape. The first grid axis keeps the frequencies 0 to
    `modes[0] - 1`, as `rfft` orders them. Each further axis keeps its `m` frequencies around zero, as
    `fftfreq(m)` orders them. `real` and `imaginary` are (*modes, channels in, channels out).

    The truncated transforms are real matrix products. Unlike an FFT they compute only the kept modes,
    run in bfloat16, and with the grid axes first need no copy between one product and the next.
    """

    def __init__(
        self, channels: int, modes: tuple[int, ...], *, generator: torch.Generator | None = None
    ) -> None:
        super().__init__()
        self.modes = modes
        weights = torch.randn(2, *modes, channels, channels, generator=generator) / math.sqrt(8 * channels)
        self.real, self.imaginary = (nn.Parameter(part.clone()) for part in weights)

    def forward(self, field: Tensor) -> Tensor:
        *grid, batch, channels = field.shape
        transforms = _transforms(tuple(grid), self.modes, field.dtype, field.device)
        values = field
        for analysis, _ in transforms:
            values = torch.bmm(analysis, values.reshape(len(analysis), analysis.shape[2], -1))
        values = self._multiply(values.view(-1, 2, batch, channels))
        for _, synthesis in reversed(transforms):
            values = torch.bmm(synthesis, values.reshape(len(synthesis), synthesis.shape[2], -1))
        return values.view(field.shape)

    def _multiply(self, spectrum: Tensor) -> Tensor:
        """(a + ib)(R + iI) = (a + ib) R + (-b + ia) I, on (mode, real or imaginary, batch, channels)."""
        a, b = spectrum.unbind(1)
        product = torch.bmm(spectrum.flatten(1, 2), self.real.flatten(0, -3))
        return product + torch.bmm(torch.cat([-b, a], dim=1), self.imaginary.flatten(0, -3))


def cell_centers(grid: Sequence[int]) -> Tensor:
    """(*grid, 1, dimension) coordinates in [-1, 1]: input channels that tell an operator where it is."""
    axes = [(2 * torch.arange(size, dtype=torch.float64) + 1) / size - 1 for size in grid]
    return torch.stack(torch.meshgrid(*axes, indexing="ij"), dim=-1).unsqueeze(-2)


@lru_cache(maxsize=32)
@torch.inference_mode(False)  # the cached matrices must also serve later training steps
def _transforms(
    grid: tuple[int, ...], modes: tuple[int, ...], dtype: torch.dtype, device: torch.device
) -> list[tuple[Tensor, Tensor]]:
    """Each axis's forward and inverse transform, repeated for every mode of the axes before it."""
    if modes[0] > grid[0] // 2 + 1 or any(kept > size for kept, size in zip(modes, grid, strict=True)):
        raise ValueError(f"a grid of {grid} nodes is too coarse for this many Fourier modes; lower `modes`")
    pairs = [_real_transform(grid[0], modes[0]), *map(_complex_transform, grid[1:], modes[1:])]
    repeats = [math.prod(modes[:axis]) for axis in range(len(grid))]
    return [
        (analysis.to(device, dtype).repeat(count, 1, 1), synthesis.to(device, dtype).repeat(count, 1, 1))
        for (analysis, synthesis), count in zip(pairs, repeats, strict=True)
    ]


def _waves(size: int, frequencies: Tensor) -> Tensor:
    """exp(-2 pi i k x / size) as (k, real or imaginary, x)."""
    angles = torch.outer(frequencies.double(), torch.arange(size).double()) * (2 * math.pi / size)
    return torch.stack([angles.cos(), -angles.sin()], dim=1)


def _real_transform(size: int, kept: int) -> tuple[Tensor, Tensor]:
    frequencies = torch.arange(kept)
    waves = _waves(size, frequencies)
    copies = torch.where(2 * frequencies % size == 0, 1, 2)  # the others stand for their conjugates too
    return waves.flatten(0, 1) / size, (waves * copies[:, None, None]).flatten(0, 1).T


def _complex_transform(size: int, kept: int) -> tuple[Tensor, Tensor]:
    real, imaginary = _waves(size, (torch.fft.fftfreq(kept) * kept).round()).unbind(1)
    waves = torch.stack([torch.cat([real, -imaginary], 1), torch.cat([imaginary, real], 1)], 1).flatten(0, 1)
    return waves / size, waves.T
