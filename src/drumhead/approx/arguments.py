"""The kinds of argument that approximators share, each checked and converted in one place."""

import math
from collections.abc import Sequence
from numbers import Integral
from typing import Protocol, TypeAlias, runtime_checkable

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

Key: TypeAlias = int | torch.Generator  # a seed, or a generator to draw from
Values: TypeAlias = Tensor | ArrayLike
Interval: TypeAlias = tuple[float, float]


@runtime_checkable
class Nodes(Protocol):
    """What `from_domain` and `check_domain` read from a grid or mesh, on which a field has shape `shape`."""

    @property
    def points(self) -> Tensor:
        """(*shape, dimension) coordinates."""

    @property
    def weights(self) -> Tensor:
        """(*shape) lumped masses."""

    @property
    def bounds(self) -> Sequence[Interval]:
        """The range of each coordinate."""

    @property
    def uniform(self) -> bool:
        """Whether the nodes form an evenly spaced grid, with one axis of `shape` for each coordinate."""


def finite(name: str, values: Values, *, axes: Sequence[int]) -> Tensor:
    """A float64 copy of an array that is not empty, has no NaN, and has one of these numbers of axes."""
    try:
        array = values if isinstance(values, Tensor) else torch.from_numpy(np.array(values, dtype=float))
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be an array of numbers: {error}") from error
    if array.ndim not in axes:
        raise ValueError(
            f"{name} must have {' or '.join(map(str, axes))} axes, not shape {tuple(array.shape)}"
        )
    if not array.numel():
        raise ValueError(f"{name} is empty")
    if not array.isfinite().all():
        raise ValueError(f"{name} contains NaN or infinity")
    return array.detach().to(torch.float64, copy=True)


def checked_intervals(name: str, pairs: Sequence[Interval] | Tensor) -> Tensor:
    """(count, 2) ends."""
    ends = finite(name, pairs, axes=[2])
    if ends.shape[1] != 2:
        raise ValueError(f"{name} needs pairs (lo, hi), not {ends.shape[1]} numbers")
    for low, high in ends.tolist():
        if low >= high:
            raise ValueError(f"{name} ({low:g}, {high:g}) is empty: lo must be less than hi")
    return ends


def onto_unit(x: Tensor, ends: Tensor) -> Tensor:
    """Map the last axis of x from its (count, 2) intervals onto [-1, 1]."""
    low, high = ends.unbind(1)
    return 2 * (x - low) / (high - low) - 1


def require_nodes(domain: Nodes) -> None:
    if not isinstance(domain, Nodes):
        raise ValueError(
            f"domain must have nodes, as a Grid or a Membrane does, but is a {type(domain).__name__}: "
            "use Grid.mesh(domain, size=...)"
        )


def require_transform(transform: object, arguments: str) -> None:
    if transform is not None and not callable(transform):
        raise ValueError(f"transform must be a function of ({arguments}), not {transform!r}")


def require_at_least(least: int, **counts: int) -> None:
    for name, count in counts.items():
        if not isinstance(count, Integral) or count < least:
            raise ValueError(f"{name} must be a whole number of at least {least}, not {count!r}")


def require_positive(**numbers: float) -> None:
    for name, number in numbers.items():
        if not 0 < number < math.inf:
            raise ValueError(f"{name} must be positive and finite, not {number}")


def generator_of(key: Key) -> torch.Generator:
    if isinstance(key, torch.Generator):
        return key
    if not isinstance(key, Integral):
        raise ValueError(f"key must be an integer seed or a torch.Generator, not {key!r}")
    return torch.Generator().manual_seed(int(key))


def starting_coefficients(count: int, key: Key | None, init_std: float) -> Tensor:
    """Zeros, or normal draws."""
    if init_std == 0:
        return torch.zeros(count, dtype=torch.float64)
    require_positive(init_std=init_std)
    if key is None:
        raise ValueError("init_std draws random coefficients, so it needs a key")
    return init_std * torch.randn(count, generator=generator_of(key), dtype=torch.float64)


def features(inputs: Sequence[Values], size: int, like: Tensor) -> Tensor:
    """(..., size), from `size` arrays that broadcast together or from one that has them on its last axis."""
    arrays = [torch.as_tensor(array, dtype=like.dtype, device=like.device) for array in inputs]
    if len(arrays) == size:
        return arrays[0].unsqueeze(-1) if size == 1 else torch.stack(torch.broadcast_tensors(*arrays), dim=-1)
    if len(arrays) == 1 and arrays[0].shape[-1:] == (size,):
        return arrays[0]
    shapes = ", ".join(str(tuple(array.shape)) for array in arrays)
    raise ValueError(f"expected {size} inputs, as arguments or along a last axis, not shapes {shapes}")


def positions(x: Values, dimension: int, like: Tensor) -> Tensor:
    """(..., dimension) coordinates. On a line the last axis may be left out."""
    x = torch.as_tensor(x, dtype=like.dtype, device=like.device)
    return x if x.shape[-1:] == (dimension,) else features([x], dimension, like)
