"""Convolutions as products of Fourier modes: a neural operator's (Li et al., 2021), and a CNN's."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from drumhead.geometry.curve import Floats

Integers = NDArray[np.integer]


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

    def forward(self, field: Tensor, gains: Tensor | None = None) -> Tensor:
        return multiply_modes(field, self.real, self.imaginary, gains=gains)


def multiply_modes(
    field: Tensor,
    real: Tensor,
    imaginary: Tensor,
    *,
    gains: Tensor | None = None,
    periods: tuple[int, ...] | None = None,
) -> Tensor:
    """What `SpectralConvolution` does, with these weights.

    `gains` has a further real factor for each mode. With `periods`, zeros extend the grid to that shape.
    """
    *grid, batch, channels = field.shape
    modes = tuple(real.shape[:-2])
    transforms = list(enumerate(_transforms(tuple(grid), periods or tuple(grid), modes)))
    values = field
    for axis, (analysis, _) in transforms:
        values = _transform(analysis, values, math.prod(modes[:axis]))
    values = values.view(-1, 2, batch, channels)
    if gains is not None:  # the spectrum is smaller than the weights
        values = values * gains.to(values).view(-1, 1, 1, 1)
    values = _multiply(values, real.flatten(0, -3), imaginary.flatten(0, -3))
    for axis, (_, synthesis) in reversed(transforms):
        values = _transform(synthesis, values, math.prod(modes[:axis]))
    return values.view(*grid, batch, real.shape[-1])


def correlate(field: Tensor, kernel: Tensor) -> Tensor:
    """`conv2d` with "same" padding, of (d, d, batch, in) by (k, k, in, out) for an odd k.

    By the convolution theorem it takes about 2 products a pixel and pair of channels, instead of k^2.
    """
    size, period = len(kernel), len(field) + len(kernel) // 2
    taps = kernel.flatten(2).flatten(0, 1)
    real, imaginary = (
        (torch.from_numpy(part).to(taps) @ taps).view(-1, period, *kernel.shape[2:])
        for part in _tap_spectra(size, period)
    )
    return multiply_modes(field, real, imaginary, periods=(period, period))


def frequencies(modes: Sequence[int]) -> list[Integers]:
    """Along each axis of a `SpectralConvolution`'s weights."""
    return [np.arange(modes[0]), *(np.fft.ifftshift(np.arange(kept) - kept // 2) for kept in modes[1:])]


def cell_centers(grid: Sequence[int]) -> Tensor:
    """(*grid, 1, dimension) coordinates in [-1, 1]: input channels that tell an operator where it is."""
    axes = [(2 * torch.arange(size, dtype=torch.float64) + 1) / size - 1 for size in grid]
    return torch.stack(torch.meshgrid(*axes, indexing="ij"), dim=-1).unsqueeze(-2)


def _multiply(spectrum: Tensor, real: Tensor, imaginary: Tensor) -> Tensor:
    """(a + ib)(R + iI) = (a + ib) R + (-b + ia) I, on (mode, real or imaginary, batch, channels)."""
    a, b = spectrum.unbind(1)
    return torch.baddbmm(torch.bmm(spectrum.flatten(1, 2), real), torch.cat([-b, a], dim=1), imaginary)


@lru_cache(maxsize=32)
def _transforms(
    grid: tuple[int, ...], periods: tuple[int, ...], modes: tuple[int, ...]
) -> list[tuple[Floats, Floats]]:
    """Each axis's forward and inverse transform.

    They are cached as arrays: a tensor made under inference mode or `torch.func` is unusable afterwards.
    """
    if modes[0] > periods[0] // 2 + 1 or any(kept > size for kept, size in zip(modes, periods, strict=True)):
        raise ValueError(f"a grid of shape {grid} is too coarse for this many Fourier modes; lower `modes`")
    first, *others = zip(grid, periods, frequencies(modes), strict=True)
    return [_real_transform(*first), *(_complex_transform(*axis) for axis in others)]


@lru_cache(maxsize=32)
def _tap_spectra(size: int, period: int) -> tuple[Floats, Floats]:
    """The real and imaginary parts of (mode, tap): what each tap of a kernel multiplies each mode by."""
    shifts = size // 2 - np.arange(size)
    waves = np.kron(*(_waves(shifts, period, kept) for kept in frequencies((period // 2 + 1, period))))
    return waves.real.astype(float), waves.imag.astype(float)


def _transform(matrix: Floats, values: Tensor, earlier: int) -> Tensor:
    """Multiply along the axis that follows the `earlier` modes of the axes already transformed."""
    factor = torch.from_numpy(matrix).to(values.device, values.dtype, non_blocking=values.is_cuda)
    return torch.bmm(factor.repeat(earlier, 1, 1), values.reshape(earlier, matrix.shape[1], -1))


def _real_transform(size: int, period: int, kept: Integers) -> tuple[Floats, Floats]:
    waves = _waves(np.arange(size), period, kept)
    parts = np.stack([waves.real, waves.imag], axis=1).reshape(-1, size)
    copies = np.where(2 * kept % period == 0, 1, 2)  # the others stand for their conjugates too
    return parts / period, (parts.T * copies.repeat(2)).copy()


def _complex_transform(size: int, period: int, kept: Integers) -> tuple[Floats, Floats]:
    waves = _waves(np.arange(size), period, kept)
    parts = np.hstack([waves.real, -waves.imag, waves.imag, waves.real]).reshape(-1, 2 * size)
    return parts / period, parts.T.copy()


def _waves(positions: Integers, period: int, kept: Integers) -> NDArray[np.complex128]:
    return np.exp(-2j * np.pi * np.outer(kept, positions) / period)
