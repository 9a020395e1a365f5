"""Modules written for one sample, applied at every node."""

import torch
from torch import Tensor, nn

from drumhead.inference.checks import Values, as_tensor


class Pointwise(nn.Module):
    """Applies `module` to each node's values in turn, however many fields and leading axes there are.

    The module gets one number for each argument or, with `stack=True`, one vector of them, as
    `nn.Sequential(nn.Linear(2, 8), ...)` expects. Several outputs come back along a last axis.
    """

    def __init__(self, module: nn.Module, *, stack: bool = False) -> None:
        super().__init__()
        self.module, self.stack = module.double(), stack

    def forward(self, *values: Values) -> Tensor:
        fields = torch.broadcast_tensors(*map(as_tensor, values))
        samples = [field.flatten() for field in fields]
        try:
            outputs = torch.vmap(self.module)(*([torch.stack(samples, dim=1)] if self.stack else samples))
        except (RuntimeError, TypeError) as error:
            if not self.stack:
                error.add_note(
                    "If the module takes one vector, as nn.Linear does, use Pointwise(..., stack=True)."
                )
            raise
        return outputs.reshape(*fields[0].shape, -1).squeeze(-1)
