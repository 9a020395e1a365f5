"""The numbers that a fit moves."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate, pairwise
from typing import Any, Self, TypeAlias

import numpy as np
import torch
from torch import Tensor, nn

from drumhead.geometry.curve import Floats
from drumhead.inference import checks

Learnable: TypeAlias = nn.Module | Tensor | Iterable["Learnable"] | Mapping[str, "Learnable"]


class Scalar(nn.Parameter):
    """A learnable number that `fit` keeps within its bounds. Use it as any tensor."""

    bounds: tuple[float, float]

    def __new__(cls, value: float, *, bounds: tuple[float, float] = (-math.inf, math.inf)) -> Self:
        low, high = checks.interval("the interval of bounds", bounds)
        number = checks.finite("value", value).detach().clone()
        if number.ndim or not low <= number <= high:
            raise ValueError(f"value must be one number within the bounds {bounds}, but is {value}")
        scalar = Tensor._make_subclass(cls, number, True)
        scalar.bounds = low, high
        return scalar

    def __deepcopy__(self, memo: dict[int, Any]) -> "Scalar":
        copy = Tensor._make_subclass(Scalar, self.data.clone(), self.requires_grad)
        copy.bounds = self.bounds
        return copy

    def __repr__(self) -> str:  # type: ignore[override]
        return f"Scalar({self.item():.6g}, bounds={self.bounds})"


def named_parameters(learnable: Learnable, name: str = "") -> Iterator[tuple[str, Tensor]]:
    """Names come from dictionary keys, positions in lists, and the attributes of modules."""
    prefix = name and f"{name}."
    if isinstance(learnable, Tensor):
        if not (learnable.requires_grad and learnable.is_leaf):
            raise ValueError(
                f"the unknown {name or 'tensor'} must be a Scalar or an nn.Parameter that is not frozen"
            )
        yield name or "value", learnable
    elif isinstance(learnable, nn.Module):
        yield from ((prefix + key, one) for key, one in learnable.named_parameters() if one.requires_grad)
    elif isinstance(learnable, Iterable) and not isinstance(learnable, str):
        for key, part in learnable.items() if isinstance(learnable, Mapping) else enumerate(learnable):
            yield from named_parameters(part, f"{prefix}{key}")
    else:
        raise ValueError(f"the unknown {name or learnable!r} must be a module, a Scalar or an nn.Parameter")


class Unknowns:
    """Parameters seen as one vector."""

    def __init__(self, learnable: Learnable) -> None:
        distinct: dict[Tensor, str] = {}
        for name, tensor in named_parameters(learnable):
            if tensor.dtype != torch.float64:
                raise ValueError(
                    f"the unknown {name} is {tensor.dtype}: convert it or its module with .double()"
                )
            checks.finite(f"the unknown {name}", tensor)
            distinct.setdefault(tensor, name)
        if not distinct:
            raise ValueError(
                "there is nothing to fit: the unknowns have no parameter that requires a gradient"
            )
        self.tensors, self.names = list(distinct), list(distinct.values())
        self.sizes = [tensor.numel() for tensor in self.tensors]
        bounds = [getattr(tensor, "bounds", (-math.inf, math.inf)) for tensor in self.tensors]
        self.low, self.high = np.repeat(bounds, self.sizes, axis=0).T
        # Steps are measured against the starting size of each tensor, so that units do not matter.
        size = self.largest(self.get())
        self.scale = np.where(size > 0, size, np.minimum(1, self.high - self.low))

    def __len__(self) -> int:
        return len(self.low)

    def get(self) -> Floats:
        return np.concatenate([tensor.detach().numpy().ravel() for tensor in self.tensors])

    def set(self, vector: Floats) -> None:
        with torch.no_grad():
            for tensor, values in zip(self.tensors, self.split(vector).values(), strict=True):
                tensor.copy_(values)

    def clip(self, vector: Floats) -> Floats:
        return vector.clip(self.low, self.high)

    def split(self, vector: Floats) -> dict[str, Tensor]:
        parts = torch.from_numpy(vector).split(self.sizes)
        return {
            name: part.view_as(like) for name, part, like in zip(self.names, parts, self.tensors, strict=True)
        }

    def largest(self, vector: Floats) -> Floats:
        """For each entry, the largest absolute value among those of its tensor."""
        ends = pairwise(accumulate(self.sizes, initial=0))
        return np.repeat([abs(vector[start:end]).max(initial=0) for start, end in ends], self.sizes)

    def label(self, index: int) -> str:
        owner = int(np.searchsorted(np.cumsum(self.sizes), index, side="right"))
        position = np.unravel_index(index - sum(self.sizes[:owner]), self.tensors[owner].shape)
        name = re.sub(r"^\d+", r"unknowns[\g<0>]", self.names[owner])  # a place in a list
        return name + (f"[{', '.join(map(str, position))}]" if position else "")
