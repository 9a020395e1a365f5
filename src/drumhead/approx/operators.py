"""Neural operators: functions of a whole field. Any axes before a field's own are a batch."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from drumhead.approx.arguments import Key, Nodes, Values, features, generator_of, positions, require_at_least
from drumhead.approx.perceptrons import MLP
from drumhead.approx.spectral import SpectralConvolution, cell_centers


class DeepONet(nn.Module):
    """G(u)(x) = bias + sum_k branch_k(u) trunk_k(x), over `n_basis` terms, by default `width`.

    u holds the field at `branch_size` sensors, on its last axis or its last two. x is (*points, trunk_size),
    and the result (*batch, *points).
    """

    def __init__(
        self,
        branch_size: int,
        trunk_size: int,
        *,
        width: int = 64,
        depth: int = 3,
        key: Key,
        n_basis: int | None = None,
    ) -> None:
        super().__init__()
        n_basis = width if n_basis is None else n_basis
        require_at_least(1, branch_size=branch_size, trunk_size=trunk_size, width=width, n_basis=n_basis)
        generator = generator_of(key)
        self.branch = MLP(branch_size, n_basis, width=width, depth=depth, key=generator)
        self.trunk = MLP(trunk_size, n_basis, width=width, depth=depth, key=generator)
        self.bias = nn.Parameter(torch.zeros((), dtype=torch.float64))

    def forward(self, u: Values, x: Values) -> Tensor:
        bias, sensors = self.bias, self.branch.in_size
        u = torch.as_tensor(u, dtype=bias.dtype, device=bias.device)
        if u.shape[-1:] != (sensors,):
            if u.ndim < 2 or math.prod(u.shape[-2:]) != sensors:
                raise ValueError(f"branch_size is {sensors}, but the field has shape {tuple(u.shape)}")
            u = u.flatten(-2)
        basis = self.trunk.propagate(positions(x, self.trunk.in_size, bias))
        return torch.tensordot(self.branch.propagate(u), basis, dims=([-1], [-1])) + bias


class _FNO(nn.Module):
    """Lift the channels and the coordinates, apply gelu(spectral + local) `depth` times, and project.

    Several input channels are separate arguments or lie along a last axis, where several outputs lie too.
    """

    def __init__(
        self, modes: tuple[int, ...], width: int, depth: int, key: Key, in_channels: int, out_channels: int
    ) -> None:
        super().__init__()
        require_at_least(1, width=width, depth=depth, in_channels=in_channels, out_channels=out_channels)
        self.dimension, self.in_channels = len(modes), in_channels
        generator = generator_of(key)

        def affine(inputs: int, outputs: int) -> MLP:
            return MLP(inputs, outputs, width=width, depth=0, key=generator)

        self.lift = affine(in_channels + self.dimension, width)
        self.spectral = nn.ModuleList(
            SpectralConvolution(width, modes, generator=generator) for _ in range(depth)
        )
        self.local = nn.ModuleList(affine(width, width) for _ in range(depth))
        self.project = affine(width, out_channels)
        self.double()

    def check_domain(self, domain: Nodes) -> None:
        name = type(self).__name__
        if not domain.uniform:
            raise ValueError(f"{name} needs a uniform grid; on other nodes use DeepONet")
        if len(domain.bounds) != self.dimension:
            raise ValueError(f"{name} cannot run on a grid of dimension {len(domain.bounds)}")

    def forward(self, *inputs: Values) -> Tensor:
        u = features(inputs, self.in_channels, self.lift.biases[0])
        if u.ndim <= self.dimension:
            raise ValueError(f"{type(self).__name__} needs a whole field, not shape {tuple(u.shape[:-1])}")
        grid = u.shape[-1 - self.dimension : -1]
        field = u.reshape(-1, *grid, self.in_channels).movedim(0, -2)
        coordinates = cell_centers(grid).to(u).expand(*field.shape[:-1], -1)
        field = self.lift.propagate(torch.cat([field, coordinates], dim=-1))
        for spectral, local in zip(self.spectral, self.local, strict=True):
            field = functional.gelu(spectral(field) + local(field).view_as(field))
        return self.project.propagate(field).movedim(-2, 0).reshape(*u.shape[:-1], -1).squeeze(-1)


class FNO1d(_FNO):
    """A Fourier neural operator on (..., n) fields of a uniform grid, keeping frequencies below `modes`."""

    def __init__(
        self, *, modes: int, width: int, depth: int, key: Key, in_channels: int = 1, out_channels: int = 1
    ) -> None:
        require_at_least(1, modes=modes)
        super().__init__((modes,), width, depth, key, in_channels, out_channels)


class FNO2d(_FNO):
    """The same on (..., nx, ny) fields, keeping frequencies of either sign below `modes` along each axis."""

    def __init__(
        self,
        *,
        modes: int | Sequence[int],
        width: int,
        depth: int,
        key: Key,
        in_channels: int = 1,
        out_channels: int = 1,
    ) -> None:
        pair = modes if isinstance(modes, Sequence) else (modes, modes)
        if len(pair) != 2:
            raise ValueError(f"modes must be one number or a pair, not {modes}")
        for count in pair:
            require_at_least(1, modes=count)
        super().__init__((pair[0], 2 * pair[1] - 1), width, depth, key, in_channels, out_channels)
