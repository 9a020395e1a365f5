"""The outcome of a fit."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from drumhead.geometry.curve import Floats
from drumhead.inference.objective import jacobian
from drumhead.inference.posterior import Posterior
from drumhead.inference.unknowns import Unknowns

_LISTED = 20  # unknowns that printing shows


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """Print it for the verdict, the values and their standard errors."""

    fitted: Any  # the unknowns as they were passed, which now hold the fitted values
    values: dict[str, Tensor]  # a copy of each parameter, by name
    errors: dict[str, Tensor]  # their standard errors: infinite if unconstrained, NaN if unknown
    history: Floats  # the loss at the start and after each improvement
    misfit: float  # the root mean square of (prediction - data) / sigma
    converged: bool
    determined: bool  # whether the data alone fix every unknown
    notices: tuple[str, ...]  # reasons for doubt, in plain words; empty if there are none
    _unknowns: Unknowns
    _posterior: Posterior | None

    def uncertainty(self, quantity: Callable[[], Tensor]) -> Tensor:
        """The standard error of each entry of `quantity()`, such as `lambda: D(u)`, at the fitted values."""
        if self._posterior is None:
            raise ValueError("this fit has too many unknowns for standard errors")
        if not callable(quantity):
            raise ValueError("quantity must be a function, such as lambda: D(u), not its result")
        current = self._unknowns.get()
        self._unknowns.set(_flat(self.values))
        try:
            with torch.enable_grad():
                output = quantity()
                if not (isinstance(output, Tensor) and output.requires_grad):
                    raise ValueError(
                        "quantity must compute a tensor from the unknowns, with torch operations"
                    )
                derivatives = jacobian(output.flatten(), self._unknowns)
        finally:
            self._unknowns.set(current)
        return torch.from_numpy(self._posterior.errors(derivatives)).view(output.shape)

    def __repr__(self) -> str:
        verdict = "Converged" if self.converged else "Stopped"
        steps = len(self.history) - 1
        lines = [f"{verdict} after {steps} step{'s' * (steps != 1)}, with misfit {self.misfit:.3g}."]
        if len(self._unknowns) <= _LISTED:
            labels = [self._unknowns.label(index) for index in range(len(self._unknowns))]
            for label, value, error in zip(labels, _flat(self.values), _flat(self.errors), strict=True):
                lines.append(f"  {label:<{max(map(len, labels))}}  {value:>12.6g} +- {error:.2g}")
        return "\n".join([*lines, *self.notices])


def _flat(tensors: dict[str, Tensor]) -> Floats:
    return np.concatenate([tensor.numpy().ravel() for tensor in tensors.values()])
