"""Known structure, built into the output of any module."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from drumhead.approx.arguments import Values

FUNCTIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "exp": torch.exp,
    "softplus": functional.softplus,
    "abs": torch.abs,
    "square": torch.square,
}
PARITIES = {"even": 1, "odd": -1}


class Transform(nn.Module):
    """fn(module(x)), where `fn` is a function or one of "exp", "softplus", "abs" and "square".

    "even" and "odd" give (module(x) +- module(-x)) / 2, with every input negated.
    """

    def __init__(self, module: nn.Module, fn: str | Callable[[Tensor], Tensor]) -> None:
        super().__init__()
        if not isinstance(module, nn.Module):
            raise ValueError(f"module must be a torch.nn.Module, not {type(module).__name__}")
        if not callable(fn) and fn not in [*FUNCTIONS, *PARITIES]:
            raise ValueError(
                f"fn must be a function or one of {', '.join([*FUNCTIONS, *PARITIES])}, not {fn!r}"
            )
        self.module, self.fn = module, fn

    def forward(self, *inputs: Values) -> Tensor:
        output = self.module(*inputs)
        if callable(self.fn):
            return self.fn(output)
        if self.fn in FUNCTIONS:
            return FUNCTIONS[self.fn](output)
        if not inputs:
            raise ValueError(f'"{self.fn}" needs a module that takes an input')
        negated = (-(x if isinstance(x, Tensor) else torch.as_tensor(x, dtype=output.dtype)) for x in inputs)
        return (output + PARITIES[self.fn] * self.module(*negated)) / 2
