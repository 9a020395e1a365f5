"""A user's equations as one system y' = f(t, y), evaluated for many rows (t, y) at a time."""

import threading
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from drumhead.geometry.curve import Floats
from drumhead.inference import checks
from drumhead.inference.coloring import Coloring, Matrix
from drumhead.inference.dirichlet import Pins
from drumhead.inference.grid import Grid

_VALUES_AT_ONCE = 50_000  # batches of this many nodal values stay in the cache


class Dynamics:
    """A row y holds all fields, flattened. Its pinned entries are ignored, and their rate is zero."""

    knots: list[float]  # of the signals that the equations call
    batched: bool  # whether the equations take many rows in one call

    def __init__(
        self, grid: Grid, rate: Callable[..., Any], pins: Mapping[str, Pins], t: float, y: Floats
    ) -> None:
        self.grid, self.fields, self.coloring = grid, len(pins), Coloring(grid, len(pins))
        self.rows_at_once = max(1, _VALUES_AT_ONCE // len(y))
        self._rate, self._pins = rate, pins
        time, state = torch.tensor(t, dtype=torch.float64), torch.tensor(y)
        with torch.no_grad():
            modules, expected = _modules_run_by(partial(self._evaluate, time, state), grid)
            self.batched = self._broadcasts(t, y, expected.detach().numpy())
        self.knots = [knot for module in modules for knot in np.ravel(getattr(module, "knots", ())).tolist()]

    def __call__(self, t: Tensor, y: Tensor) -> Tensor:
        """The rates (rows, n) at times (rows,) and states (rows, n)."""
        return self._on_rows(self._evaluate, t, y)

    def held(self, t: Tensor, y: Tensor) -> Tensor:
        """The states with their Dirichlet values in place."""
        return self._on_rows(lambda t, y: self._join(list(self._split(t, y).values())), t, y)

    def rates(self, t: Floats, y: Floats) -> Floats:
        """As a call, on arrays; for use where gradients are off."""
        return self(torch.from_numpy(t), torch.from_numpy(y)).detach().numpy()

    def jacobian(self, t: float, y: Floats) -> Matrix:
        """df/dy for Newton's method, which can do without an infinite slope such as sqrt(u) has at 0."""

        @torch.enable_grad()
        def pull(seeds: Tensor) -> Tensor:
            copies = torch.from_numpy(np.tile(y, (len(seeds), 1))).requires_grad_()
            rates = self(torch.full((len(seeds),), t, dtype=torch.float64), copies)
            if not rates.requires_grad:
                return torch.zeros_like(seeds)
            return torch.autograd.grad(rates, copies, seeds, materialize_grads=True)[0].nan_to_num(0, 0, 0)

        def pull_all(seeds: Tensor) -> Tensor:
            if len(seeds) <= self.rows_at_once:
                return pull(seeds)[:, None]
            return torch.cat([pull(part) for part in seeds.split(self.rows_at_once)])[:, None]

        return self.coloring.jacobians(pull_all)[0]

    def leaks(self, t: Floats, y: Floats) -> bool:
        """Whether rows affect each other along a solution, as through a `torch.where` that began off."""
        return self.batched and not np.isfinite(self._surrounded(t, y, np.nan, 1)).all()

    def _on_rows(self, function: Callable[[Tensor, Tensor], Tensor], t: Tensor, y: Tensor) -> Tensor:
        if self.batched:
            return function(t.view(-1, *[1] * len(self.grid.shape)), y)
        return torch.stack([function(*row) for row in zip(t, y, strict=True)])

    def _broadcasts(self, t: float, y: Floats, expected: Floats) -> bool:
        """Whether a row's rate is unmoved by the rows around it.

        Infinities show a leak such as `u.mean()` even behind a zero coefficient, or in a condition.
        """
        slack, row = 1e-9 * abs(expected).max(), (np.array([t]), y[None])
        return all(
            abs(self._surrounded(*row, filling, place) - expected).max() <= slack
            for filling, place in [(np.inf, 0), (-np.inf, 1)]
        )

    def _surrounded(self, t: Floats, y: Floats, filling: float, place: int) -> Floats:
        """The rates of rows set among others that hold `filling`, or NaN if the equations fail on a batch.

        The batch has as many axes as the grid, so that any axis counted from the left is one of its own.
        """
        axes = len(self.grid.shape)
        shape, rows = (len(t) + 2, 2)[:axes], (slice(place, place + len(t)), place % 2)[:axes]
        times, states = np.full(shape, filling), np.full((*shape, y.shape[1]), filling)
        times[rows], states[rows] = t, y
        try:
            rates = self._evaluate(
                torch.from_numpy(times.reshape(shape + (1,) * axes)), torch.from_numpy(states)
            )
        except Exception:  # what was written for a single field may fail in any way on several
            return np.full(y.shape, np.nan)
        return rates.detach().numpy()[rows]

    def _evaluate(self, t: Tensor, y: Tensor) -> Tensor:
        fields = self._split(t, y)
        rates = self._rate(t, fields)
        parts = []
        for name, pins in self._pins.items():
            rate = checks.field(f"the rate of {name}", rates[name], fields[name].shape)
            parts.append(rate.masked_fill(pins.pinned, 0) if pins.masks else rate)
        return self._join(parts)

    def _split(self, t: Tensor, y: Tensor) -> dict[str, Tensor]:
        parts = y.chunk(self.fields, dim=-1) if self.fields > 1 else [y]
        if len(self.grid.shape) > 1:
            parts = [part.unflatten(-1, self.grid.shape) for part in parts]
        return {name: pins.impose(t, u) for (name, pins), u in zip(self._pins.items(), parts, strict=True)}

    def _join(self, parts: list[Tensor]) -> Tensor:
        if len(self.grid.shape) > 1:
            parts = [part.flatten(-2) for part in parts]
        return torch.cat(parts, dim=-1) if self.fields > 1 else parts[0]


def _modules_run_by(call: Callable[[], Tensor], grid: Grid) -> tuple[list[nn.Module], Tensor]:
    """Equations are closures, so their modules are found by watching a call. Each may refuse the grid."""
    modules, thread = [], threading.get_ident()

    def watch(module: Any, arguments: tuple) -> None:
        if threading.get_ident() == thread:
            modules.append(module)
            if hasattr(module, "check_domain"):
                module.check_domain(grid)

    with nn.modules.module.register_module_forward_pre_hook(watch):
        return modules, call()
