"""What a fit minimizes: half the sum of squares of its measurements' and penalties' residuals."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from drumhead.inference import checks
from drumhead.inference.checks import Values
from drumhead.inference.unknowns import Learnable, named_parameters


class Measurement:
    """Data, and the function that predicts them from the current unknowns, in the same shape.

    `sigma` is the noise's standard deviation, a number or an array that broadcasts to the data, so the
    weights are 1 / sigma^2. Without it the noise is estimated from the misfit. `where` marks the entries
    that were measured. If one solve predicts several arrays, let `predict` return a tuple, and give
    `data`, and any `sigma` or `where` that differs between them, as tuples.
    """

    def __init__(
        self,
        predict: Callable[[], Tensor | tuple[Tensor, ...]],
        data: Values | tuple[Values, ...],
        *,
        sigma: Values | tuple[Values, ...] | None = None,
        where: Values | tuple[Values | None, ...] | None = None,
    ) -> None:
        if not callable(predict):
            raise ValueError("predict must be a function, such as lambda: evolve(...), not its result")
        self.predict, self.has_sigma = predict, sigma is not None
        self._several = isinstance(data, tuple) and not all(map(np.isscalar, data))
        parts = data if isinstance(data, tuple) and self._several else (data,)

        def each(name: str, option: object) -> tuple:
            if not (self._several and isinstance(option, tuple)):
                return (option,) * len(parts)
            if len(option) != len(parts):
                raise ValueError(f"{name} has {len(option)} parts, but data has {len(parts)}")
            return option

        self._parts = list(map(_Part, parts, each("sigma", sigma), each("where", where)))

    def residuals(self) -> Tensor:
        """(prediction - data) / sigma, as one vector over the measured entries."""
        predicted = self.predict()
        parts = predicted if isinstance(predicted, tuple) else (predicted,)
        if len(parts) != len(self._parts) or not all(isinstance(part, Tensor) for part in parts):
            wanted = f"a tuple of {len(self._parts)} tensors" if self._several else "one tensor"
            raise ValueError(f"predict must return {wanted}, as data is, but gave {type(predicted).__name__}")
        return torch.cat([part.residuals(values) for part, values in zip(self._parts, parts, strict=True)])


class _Part:
    def __init__(self, data: Values, sigma: Values | None, where: Values | None) -> None:
        values = checks.as_tensor(data, "data").detach()
        self.shape = tuple(values.shape)
        mask = torch.as_tensor(True if where is None else where)
        if mask.dtype != torch.bool:
            raise ValueError("where must be a mask of booleans")
        if np.ma.isMaskedArray(data):
            mask = checks.broadcast("where", mask, self.shape) & torch.from_numpy(~np.ma.getmaskarray(data))
        self.entries = checks.broadcast("where", mask, self.shape).flatten().nonzero()[:, 0]
        self.data = values.flatten()[self.entries]
        if not len(self.data):
            raise ValueError("data has no measured entry")
        if not self.data.isfinite().all():
            raise ValueError(
                "data holds NaN or infinity: leave those entries out with where=np.isfinite(data)"
            )
        noise = checks.as_tensor(1.0 if sigma is None else sigma, "sigma").detach()
        self.sigma = checks.broadcast("sigma", noise, self.shape).flatten()[self.entries]
        if not ((self.sigma > 0) & self.sigma.isfinite()).all():
            raise ValueError("sigma must be positive and finite")

    def residuals(self, predicted: Tensor) -> Tensor:
        if predicted.shape != self.shape:
            raise ValueError(f"the prediction has shape {tuple(predicted.shape)}, but data has {self.shape}")
        flat = predicted.flatten()
        return (
            (flat if len(flat) == len(self.data) else flat.index_select(0, self.entries)) - self.data
        ) / self.sigma


class Tikhonov:
    """The penalty (strength / 2) sum w theta^2 on the parameters of `target`.

    Each module supplies its weights w: 1 + k (k + 1) at degree k of a polynomial, and otherwise 1.
    With strength 1 and a `KLBasis`, that is the prior which the basis describes.
    """

    def __init__(self, target: Learnable, strength: float = 1.0, *, weights: Values | None = None) -> None:
        if not 0 <= strength < np.inf:
            raise ValueError(f"strength must be finite and not negative, but is {strength}")
        self.tensors = list(dict.fromkeys(tensor for _, tensor in named_parameters(target)))
        if not self.tensors:
            raise ValueError("the target of the penalty has no parameter that requires a gradient")
        if weights is None:
            own = _own_weights(target)
            weights = torch.cat(
                [own.get(one, torch.ones(())).expand_as(one).flatten() for one in self.tensors]
            )
        count = sum(tensor.numel() for tensor in self.tensors)
        self.weights = strength * checks.broadcast("weights", checks.finite("weights", weights), (count,))
        if (self.weights < 0).any():
            raise ValueError("weights must not be negative")


def _own_weights(target: Learnable) -> dict[Tensor, Tensor]:
    if isinstance(target, nn.Module):
        return {
            module.get_parameter(name): weights
            for module in target.modules()
            for name, weights in getattr(module, "penalty_weights", dict)().items()
        }
    parts = (
        target.values() if isinstance(target, dict) else target if isinstance(target, list | tuple) else ()
    )
    return {tensor: weights for part in parts for tensor, weights in _own_weights(part).items()}
