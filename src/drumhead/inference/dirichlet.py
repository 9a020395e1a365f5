"""Values that fields are held to."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TypeAlias

import torch
from torch import Tensor

from drumhead.inference import checks
from drumhead.inference.checks import Values
from drumhead.inference.grid import Grid

Held: TypeAlias = Values | Callable[[Tensor], Values]


@dataclass(frozen=True, eq=False)
class Dirichlet:
    """Holds the nodes `where` (a mask such as `rod.x == 0`; by default the boundary) at `value`.

    The value is a number, a field, or a function of time that returns either. Any of them may be learned.
    """

    value: Held
    _: KW_ONLY
    where: Values | None = None


Conditions: TypeAlias = Held | Dirichlet | Sequence[Dirichlet] | None


@dataclass(frozen=True, eq=False)
class Pins:
    """One field's conditions on a grid. Where they overlap, the later one holds."""

    masks: list[Tensor]
    values: list[Tensor | Callable[[Tensor], Values]]
    pinned: Tensor

    @classmethod
    def of(cls, conditions: Conditions, grid: Grid) -> "Pins":
        listed: Sequence = [] if conditions is None else [conditions]
        if isinstance(conditions, list | tuple) and all(isinstance(one, Dirichlet) for one in conditions):
            listed = conditions
        masks, values = [], []
        pinned = torch.zeros(grid.shape, dtype=torch.bool)
        for condition in listed:
            condition = condition if isinstance(condition, Dirichlet) else Dirichlet(condition)
            mask = grid.boundary if condition.where is None else torch.as_tensor(condition.where)
            if mask.dtype != torch.bool or mask.shape != grid.shape:
                raise ValueError(f"where must be a mask of booleans with the grid's shape {grid.shape}")
            if not mask.any():
                raise ValueError("where selects no node")
            value = condition.value
            if not callable(value):
                value = checks.broadcast("dirichlet", checks.finite("dirichlet", value), grid.shape)
            masks.append(mask)
            values.append(value)
            pinned = pinned | mask
        return cls(masks, values, pinned)

    def impose(self, t: Tensor, u: Tensor) -> Tensor:
        for mask, value in zip(self.masks, self.values, strict=True):
            if callable(value):
                value = checks.field("dirichlet", value(t), tuple(u.shape))
            u = torch.where(mask, value, u)
        return u
