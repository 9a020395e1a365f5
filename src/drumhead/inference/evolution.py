"""Reaction-diffusion equations, solved in time as a differentiable function."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor

from drumhead.fem.threads import one_thread
from drumhead.geometry.curve import Floats
from drumhead.inference import checks
from drumhead.inference.checks import Values
from drumhead.inference.coloring import SMALL
from drumhead.inference.dirichlet import Conditions, Pins
from drumhead.inference.dynamics import Dynamics
from drumhead.inference.grid import Grid
from drumhead.inference.sensitivity import differentiable
from drumhead.inference.stepping import Integrator
from drumhead.inference.threads import serial_if

_CHECKED = 8  # states of a solution at which batching is tested again


def evolve(
    grid: Grid,
    rate: Callable[..., Any],
    initial: Values | Mapping[str, Values],
    times: Values,
    *,
    dirichlet: Conditions | Mapping[str, Conditions] = None,
    start: float = 0.0,
    jumps: Values = (),
    tol: float = 1e-4,
) -> Any:
    """Solve du/dt = rate(t, u) from u = `initial` at t = `start`, and return u as (times, *grid.shape).

    The result is differentiable, once, in every tensor that `rate`, `initial` and `dirichlet` use.

    For several fields, name them: with `initial={"c": ..., "T": ...}` the call is `rate(t, c=c, T=T)`,
    and its result, `dirichlet` and the solution are dictionaries too.

    `dirichlet` is a value for the whole boundary, a `Dirichlet`, or a list of them; elsewhere nothing
    flows through the boundary. Steps land on `times`, on the knots of signals, and on `jumps`, where
    any other abrupt change of the rate belongs. `tol` is the error in time, as a share of each field's range.

    Write `rate` in torch for one time and one field. If it also broadcasts over a leading axis,
    which is detected, it is called on batches and the solve is several times faster.
    """
    if not isinstance(initial, Mapping):
        if isinstance(dirichlet, Mapping):
            raise ValueError("dirichlet names fields, so initial must be a dictionary too")
        fields, pins = {"u": initial}, {"u": Pins.of(dirichlet, grid)}
        return _solve(grid, lambda t, u: {"u": rate(t, u["u"])}, fields, pins, times, start, jumps, tol)["u"]

    names = list(initial)
    if not names:
        raise ValueError("initial names no field")
    held = {} if dirichlet is None else dirichlet
    if not isinstance(held, Mapping) or not set(held) <= set(names):
        raise ValueError(f"dirichlet must be a dictionary with some of the keys {names}")

    def named(t: Tensor, fields: dict[str, Tensor]) -> Mapping[str, Tensor]:
        rates = rate(t, **fields)
        if not isinstance(rates, Mapping) or rates.keys() != fields.keys():
            raise ValueError(f"rate must return a dictionary with the keys {names}")
        return rates

    pins = {name: Pins.of(held.get(name), grid) for name in names}
    return _solve(grid, named, initial, pins, times, start, jumps, tol)


def _solve(
    grid: Grid,
    rate: Callable[..., Any],
    initial: Mapping[str, Values],
    pins: dict[str, Pins],
    times: Values,
    start: float,
    jumps: Values,
    tol: float,
) -> dict[str, Tensor]:
    wanted = checks.increasing("times", times)
    if not wanted[0] >= start > -np.inf:
        raise ValueError(f"times begin at {wanted[0]}, before start = {start}")
    if not 1e-11 <= tol <= 0.1:
        raise ValueError(f"tol must lie between 1e-11 and 0.1, but is {tol}")
    fields = [checks.broadcast("initial", checks.finite("initial", u), grid.shape) for u in initial.values()]
    first = torch.stack(fields).flatten()
    stops = checks.finite("jumps", jumps).flatten().tolist()
    with serial_if(len(first) <= SMALL), one_thread(), np.errstate(all="ignore"):
        dynamics = Dynamics(grid, rate, pins, start, first.detach().numpy())
        solution = _integrate(dynamics, first, start, wanted, sorted(stops + dynamics.knots), tol)
    solution = dynamics.held(torch.from_numpy(wanted), solution)
    return dict(zip(pins, solution.view(len(wanted), len(pins), *grid.shape).unbind(1), strict=True))


def _integrate(
    dynamics: Dynamics, first: Tensor, start: float, times: Floats, stops: list[float], tol: float
) -> Tensor:
    record, some = torch.is_grad_enabled(), slice(None, None, -(1 + len(times) // _CHECKED))
    with torch.no_grad():
        held = dynamics.held(torch.tensor([start], dtype=torch.float64), first[None])[0].detach().numpy()
        while True:  # at most twice
            integrator = Integrator(dynamics, start, held, tol=tol, record=record)
            states, landings = integrator.visit(times, stops)
            if not dynamics.leaks(times[some], states[some]):
                break
            dynamics.batched = False
    if not record:
        return torch.from_numpy(states)
    return differentiable(dynamics, integrator.steps, landings, first, torch.from_numpy(states), tol=tol)
