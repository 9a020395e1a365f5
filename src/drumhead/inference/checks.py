"""Users' numbers as float64 tensors, or a refusal that names the argument."""

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from drumhead.geometry.curve import Floats

Values = Tensor | ArrayLike


def as_tensor(values: Values, name: str = "an input") -> Tensor:
    """Tensors keep their graph; anything else is copied."""
    if isinstance(values, Tensor) and values.dtype == torch.float64:
        return values
    try:
        tensor = values if isinstance(values, Tensor) else torch.from_numpy(_array(values))
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a number or an array of numbers: {error}") from None
    if tensor.is_complex():
        raise ValueError(f"{name} must be real, but is complex")
    return tensor.double()


def _array(values: ArrayLike) -> NDArray:
    if values is None:
        raise TypeError("it is None")
    return np.array(values, dtype=complex if np.iscomplexobj(values) else float)


def finite(name: str, values: Values) -> Tensor:
    tensor = as_tensor(values, name)
    if not np.isfinite(tensor.detach().numpy()).all():
        raise ValueError(f"{name} must be finite, but holds NaN or infinity")
    return tensor


def field(name: str, values: Values, shape: tuple[int, ...]) -> Tensor:
    return broadcast(name, as_tensor(values, name), shape)


def broadcast(name: str, values: Tensor, shape: tuple[int, ...]) -> Tensor:
    if values.shape == shape:
        return values
    try:
        return values.expand(shape)
    except RuntimeError:
        raise ValueError(f"{name} has shape {tuple(values.shape)}, which does not fit {shape}") from None


def increasing(name: str, values: Values) -> Floats:
    array = finite(name, values).detach().numpy()
    if array.ndim != 1 or not len(array):
        raise ValueError(f"{name} must be a list of numbers, but has shape {array.shape}")
    if (array[1:] <= array[:-1]).any():
        raise ValueError(f"{name} must be sorted in increasing order, without repeats")
    return array


def interval(name: str, ends: tuple[float, float]) -> tuple[float, float]:
    low, high = ends
    if not low < high:
        raise ValueError(f"{name} ({low}, {high}) is empty: the lower end must come first")
    return float(low), float(high)
