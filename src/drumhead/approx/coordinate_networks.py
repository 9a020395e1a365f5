"""Networks of position. They map (..., dimension) points to (...), or to (..., out_size)."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Self, TypeAlias

import torch
from torch import Tensor, nn

from drumhead.approx.arguments import (
    Interval,
    Key,
    Nodes,
    Values,
    checked_intervals,
    onto_unit,
    positions,
    require_at_least,
    require_nodes,
    require_positive,
    require_transform,
)
from drumhead.approx.perceptrons import MLP, Activation

OutputTransform: TypeAlias = Callable[[Tensor, Tensor], Tensor]


class _CoordinateNetwork(nn.Module):
    """transform(x, network(x mapped from `bounds` onto [-1, 1]))."""

    bounds: Tensor
    network: MLP

    def __init__(
        self, in_size: int, transform: OutputTransform | None, bounds: Sequence[Interval] | None
    ) -> None:
        super().__init__()
        require_at_least(1, in_size=in_size)
        self.register_buffer(
            "bounds", checked_intervals("bounds", [(-1, 1)] * in_size if bounds is None else bounds)
        )
        if len(self.bounds) != in_size:
            raise ValueError(f"bounds needs a pair for each of {in_size} coordinates, not {len(self.bounds)}")
        require_transform(transform, "x, raw")
        self.in_size, self.transform = in_size, transform

    @classmethod
    def from_domain(cls, domain: Nodes, **options: Any) -> Self:
        """Take the dimension and the bounds from a grid or mesh."""
        require_nodes(domain)
        return cls(len(domain.bounds), **{"bounds": domain.bounds, **options})

    def forward(self, x: Values) -> Tensor:
        bounds = self.bounds
        x = torch.as_tensor(x, dtype=bounds.dtype, device=bounds.device)
        unit = onto_unit(positions(x, self.in_size, bounds), bounds)
        raw = self.network.propagate(self._embed(unit)).squeeze(-1)
        if self.transform is None:
            return raw
        output = self.transform(x, raw)
        if output.shape != raw.shape:
            raise ValueError(
                f"transform(x, raw) turned shape {tuple(raw.shape)} into {tuple(output.shape)}; "
                f"x has shape {tuple(x.shape)}, and its first coordinate is x[..., 0]"
            )
        return output

    def _embed(self, unit: Tensor) -> Tensor:
        return unit


class FourierFeatureNet(_CoordinateNetwork):
    """A perceptron on x and on sin(2^k pi x) and cos(2^k pi x) for k below `n_frequencies`.

    Without x itself every feature would have period 2, and the two ends of the domain the same value.
    """

    frequencies: Tensor

    def __init__(
        self,
        in_size: int,
        *,
        n_frequencies: int = 8,
        width: int = 32,
        depth: int = 2,
        key: Key,
        out_size: int = 1,
        activation: str | Activation = "tanh",
        transform: OutputTransform | None = None,
        bounds: Sequence[Interval] | None = None,
    ) -> None:
        super().__init__(in_size, transform, bounds)
        require_at_least(0, n_frequencies=n_frequencies)
        self.register_buffer("frequencies", math.pi * 2 ** torch.arange(n_frequencies, dtype=torch.float64))
        size = in_size * (1 + 2 * n_frequencies)
        self.network = MLP(size, out_size, width=width, depth=depth, key=key, activation=activation)

    def _embed(self, unit: Tensor) -> Tensor:
        angles = (unit.unsqueeze(-1) * self.frequencies).flatten(-2)
        return torch.cat([unit, angles.sin(), angles.cos()], dim=-1)


class SIREN(_CoordinateNetwork):
    """sin(omega_0 z) in every hidden layer (Sitzmann et al., 2020): for fields that vary everywhere alike."""

    def __init__(
        self,
        in_size: int,
        *,
        width: int = 32,
        depth: int = 3,
        key: Key,
        out_size: int = 1,
        omega_0: float = 30.0,
        transform: OutputTransform | None = None,
        bounds: Sequence[Interval] | None = None,
    ) -> None:
        super().__init__(in_size, transform, bounds)
        self.network = MLP(
            in_size, out_size, width=width, depth=depth, key=key, activation=partial(_sine, omega_0)
        )
        _rescale(self.network, omega_0)


class WIRE(_CoordinateNetwork):
    """The Gabor wavelet cos(omega_0 z) exp(-(s_0 z)^2) (Saragadam et al., 2023): for fronts and streaks."""

    def __init__(
        self,
        in_size: int,
        *,
        width: int = 32,
        depth: int = 3,
        key: Key,
        out_size: int = 1,
        omega_0: float = 20.0,
        s_0: float = 10.0,
        transform: OutputTransform | None = None,
        bounds: Sequence[Interval] | None = None,
    ) -> None:
        super().__init__(in_size, transform, bounds)
        require_positive(s_0=s_0)
        wavelet = partial(_gabor, omega_0, s_0)
        self.network = MLP(in_size, out_size, width=width, depth=depth, key=key, activation=wavelet)
        _rescale(self.network, omega_0)


def _sine(omega_0: float, z: Tensor) -> Tensor:
    return torch.sin(omega_0 * z)


def _gabor(omega_0: float, s_0: float, z: Tensor) -> Tensor:
    return torch.cos(omega_0 * z) * torch.exp(-(s_0 * z).square())


@torch.no_grad()
def _rescale(network: MLP, omega_0: float) -> None:
    """Stretch the draws to U(+-1 / d) in the first layer and U(+-sqrt(6 / fan in) / omega_0) after it."""
    require_positive(omega_0=omega_0)
    for index, layer in enumerate(zip(network.weights, network.biases, strict=True)):
        for parameter in layer:
            parameter.mul_(math.sqrt(6) / omega_0 if index else network.in_size**-0.5)
