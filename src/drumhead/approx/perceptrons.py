"""Multilayer perceptrons: plain, convex and monotone. `depth` counts hidden layers.

With one input they act elementwise. With d inputs, call them on d arrays or on one of shape (..., d).
"""

from collections.abc import Callable, Collection, Sequence
from itertools import pairwise
from typing import TypeAlias

import torch
from torch import Tensor, nn
from torch.nn import functional

from drumhead.approx.arguments import Key, Values, features, generator_of, require_at_least

Activation: TypeAlias = Callable[[Tensor], Tensor]
ACTIVATIONS: dict[str, Activation] = {
    "tanh": torch.tanh,
    "sigmoid": torch.sigmoid,
    "softplus": functional.softplus,
    "relu": torch.relu,
    "gelu": functional.gelu,
    "silu": functional.silu,
    "sin": torch.sin,
}
INCREASING = ("tanh", "sigmoid", "softplus", "relu")
INCREASING_AND_CONVEX = ("softplus", "relu")


class Layers(nn.Module):
    """The float64 `weights` and `biases` of dense layers of these sizes, drawn from U(+-1 / sqrt(fan in))."""

    def __init__(self, sizes: Sequence[int], generator: torch.Generator) -> None:
        super().__init__()
        self.in_size = sizes[0]
        self.weights, self.biases = nn.ParameterList(), nn.ParameterList()
        for before, after in pairwise(sizes):
            draws = torch.empty(after, before + 1, dtype=torch.float64).uniform_(-1, 1, generator=generator)
            self.weights.append(draws[:, 1:] / before**0.5)
            self.biases.append(draws[:, 0] / before**0.5)


class MLP(Layers):
    """A plain perceptron. Its outputs lie along a last axis, unless there is only one."""

    def __init__(
        self,
        in_size: int,
        out_size: int = 1,
        *,
        width: int,
        depth: int,
        key: Key,
        activation: str | Activation = "tanh",
    ) -> None:
        require_at_least(1, in_size=in_size, out_size=out_size, width=width)
        require_at_least(0, depth=depth)
        super().__init__([in_size, *[width] * depth, out_size], generator_of(key))
        self.activation = activation if callable(activation) else _named(activation, ACTIVATIONS)

    def forward(self, *inputs: Values) -> Tensor:
        return self.propagate(features(inputs, self.in_size, self.biases[0])).squeeze(-1)

    def propagate(self, x: Tensor) -> Tensor:
        """(..., in_size) to (..., out_size), whatever the sizes."""
        *hidden, last = zip(self._matrices(), self.biases, strict=True)
        for layer in hidden:
            x = self.activation(functional.linear(x, *layer))
        return functional.linear(x, *last)

    def _matrices(self) -> list[Tensor]:
        return list(self.weights)


class MonotoneMLP(MLP):
    """A scalar network whose derivative in each input has the sign in `monotone_in`, for any weights.

    The signs are +1 (the default), -1, or 0 for no constraint.
    """

    signs: Tensor

    def __init__(
        self,
        in_size: int,
        *,
        width: int,
        depth: int,
        key: Key,
        monotone_in: Sequence[int] | None = None,
        activation: str = "tanh",
    ) -> None:
        super().__init__(
            in_size, width=width, depth=depth, key=key, activation=_named(activation, INCREASING)
        )
        signs = torch.ones(in_size) if monotone_in is None else torch.as_tensor(monotone_in)
        if signs.shape != (in_size,) or not set(signs.tolist()) <= {-1, 0, 1}:
            raise ValueError(f"monotone_in needs +1, -1 or 0 for each of {in_size} inputs, not {monotone_in}")
        self.register_buffer("signs", signs.double())

    def _matrices(self) -> list[Tensor]:
        first, *later = self.weights
        return [
            torch.where(self.signs == 0, first, self.signs * functional.softplus(first)),
            *map(_positive, later),
        ]


class ICNN(MLP):
    """A scalar network that is convex in its inputs together, for any weights (Amos, Xu and Kolter, 2017)."""

    def __init__(
        self, in_size: int, *, width: int, depth: int, key: Key, activation: str = "softplus"
    ) -> None:
        generator, convex = generator_of(key), _named(activation, INCREASING_AND_CONVEX)
        super().__init__(in_size, width=width, depth=depth, key=generator, activation=convex)
        # Weights between layers are positive, so each layer also reads the inputs, with either sign.
        self.skips = nn.ParameterList(
            Layers([in_size, len(weight)], generator).weights[0] for weight in list(self.weights)[1:]
        )

    def propagate(self, x: Tensor) -> Tensor:
        (first, *weights), (bias, *biases) = self.weights, self.biases
        z = functional.linear(x, first, bias)
        for weight, bias, skip in zip(weights, biases, self.skips, strict=True):
            z = functional.linear(self.activation(z), _positive(weight), bias) + functional.linear(x, skip)
        return z


def _positive(weight: Tensor) -> Tensor:
    """Positive terms do not cancel, so they are averaged over a row to keep a layer's output of order one."""
    return functional.softplus(weight) / weight.shape[1]


def _named(activation: str, allowed: Collection[str]) -> Activation:
    if activation not in allowed:
        raise ValueError(f"activation must be one of {', '.join(allowed)}, not {activation!r}")
    return ACTIVATIONS[activation]
