"""The spectral convolution of a Fourier neural operator (Li et al., 2021)."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from drumhead.geometry.curve import Floats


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
        weights = torch.randn(2, *modes, channels, channels, generator=generator) * (
            0.1 / math.sqrt(channels)
        )
        self.real, self.imaginary = (nn.Parameter(part.clone()) for part in weights)

    def forward(self, field: Tensor) -> Tensor:
        *grid, batch, channels = field.shape
        transforms = list(enumerate(_transforms(tuple(grid), self.modes)))
        values = field
        for axis, (analysis, _) in transforms:
            values = _transform(analysis, values, math.prod(self.modes[:axis]))
        values = self._multiply(values.view(-1, 2, batch, channels))
        for axis, (_, synthesis) in reversed(transforms):
            values = _transform(synthesis, values, math.prod(self.modes[:axis]))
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
def _transforms(grid: tuple[int, ...], modes: tuple[int, ...]) -> list[tuple[Floats, Floats]]:
    """Each axis's forward and inverse transform.

    They are cached as arrays: a tensor made under inference mode or `torch.func` is unusable afterwards.
    """
    if modes[0] > grid[0] // 2 + 1 or any(kept > size for kept, size in zip(modes, grid, strict=True)):
        raise ValueError(f"a grid of shape {grid} is too coarse for this many Fourier modes; lower `modes`")
    return [_real_transform(grid[0], modes[0]), *map(_complex_transform, grid[1:], modes[1:])]


def _transform(matrix: Floats, values: Tensor, earlier: int) -> Tensor:
    """Multiply along the axis that follows the `earlier` modes of the axes already transformed."""
    factor = torch.from_numpy(matrix).to(values.device, values.dtype, non_blocking=values.is_cuda)
    return torch.bmm(factor.repeat(earlier, 1, 1), values.reshape(earlier, matrix.shape[1], -1))


def _real_transform(size: int, kept: int) -> tuple[Floats, Floats]:
    frequencies = np.arange(kept)
    waves = _waves(size, frequencies)
    parts = np.stack([waves.real, waves.imag], axis=1).reshape(2 * kept, size)
    copies = np.where(2 * frequencies % size == 0, 1, 2)  # the others stand for their conjugates too
    return parts / size, (parts.T * copies.repeat(2)).copy()


def _complex_transform(size: int, kept: int) -> tuple[Floats, Floats]:
    waves = _waves(size, np.fft.ifftshift(np.arange(kept) - kept // 2))
    parts = np.hstack([waves.real, -waves.imag, waves.imag, waves.real]).reshape(2 * kept, 2 * size)
    return parts / size, parts.T.copy()


def _waves(size: int, frequencies: NDArray[np.integer]) -> NDArray[np.complex128]:
    return np.exp(-2j * np.pi * np.outer(frequencies, np.arange(size)) / size)
