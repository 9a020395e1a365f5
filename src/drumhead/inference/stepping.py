"""Adaptive integration that lands on given times."""

import math
from bisect import bisect
from dataclasses import replace

import numpy as np

from drumhead.fem import SolveError
from drumhead.geometry.curve import Floats
from drumhead.inference.coloring import Matrix
from drumhead.inference.dynamics import Dynamics
from drumhead.inference.radau import NODES, TABLEAU, NewtonMatrix, Step, local_error

MOST_STEPS = 10_000  # attempts between two stops
SAME_TIME = 1e-14  # relative; times this close differ by rounding
_KEPT_BYTES = 500e6  # of factorizations, beyond which a derivative computes them again
_ITERATIONS = 8
_FRACTIONS = np.concatenate([[0], NODES])


class Integrator:
    """Holds the current state, and the accepted steps if a derivative may follow."""

    def __init__(self, dynamics: Dynamics, t: float, y: Floats, *, tol: float, record: bool) -> None:
        self.dynamics, self.t, self.y, self.tol, self.record = dynamics, t, y, tol, record
        self.steps: list[Step] = []
        self._h, self._kept = math.inf, 0
        self._last: Step | None = None
        self._jacobian: Matrix | None = None
        self._newton: NewtonMatrix | None = None
        self._fresh = False  # whether the Jacobian was computed at the current state
        self._contraction = 0.0  # of Newton's method, in the last step
        self._ranges = _Ranges(y.reshape(dynamics.fields, -1), tol)
        # The estimate is of fourth order in h and the true error of sixth, so it may exceed a small tol.
        self._allowed = max(1.0, 0.4 * tol**-0.2)

    def visit(self, times: Floats, stops: list[float]) -> tuple[Floats, list[int]]:
        """The state at each time and the number of steps up to it. Steps also land on the sorted `stops`."""
        states, landings = [], []
        for time in times.tolist():
            for stop in [*stops[bisect(stops, self.t) : bisect(stops, time)], time]:
                if stop - self.t > SAME_TIME * abs(stop):
                    self.advance(stop)
            states.append(self.y)
            landings.append(len(self.steps))
        return np.array(states), landings

    def advance(self, stop: float) -> None:
        """Take steps until exactly `stop`."""
        span, retried = stop - self.t, self._last is None
        for _ in range(MOST_STEPS):
            # Steps come from a ladder of halvings. Factorizations are then reused, and the steps
            # stay the same under small changes of the coefficients, so the solution is smooth in them.
            rung = span / 2 ** math.ceil(math.log2(max(1, span / self._h)))
            pieces = math.ceil((stop - self.t) / rung - 1e-6)
            end = stop if pieces <= 1 else self.t + (stop - self.t) / pieces
            h = end - self.t
            step, error = self._attempt(end, retried)
            factor = min(4.0, max(0.1, 0.95 * (error + 1e-10) ** -0.25))
            retried = step is None or error > 1
            if step is not None and not retried:
                self._accept(step, end)
                self._h = max(h * factor, self._h) if factor > 1 else 1.001 * h
                if end == stop:
                    return
            elif step is None and not self._fresh:
                self._jacobian = self._last = None
            elif h < max(100 * SAME_TIME * abs(self.t), 1e-18 * span):
                raise SolveError(
                    f"the solution diverges or the rate is not finite near t = {self.t:.6g}, "
                    f"where the largest value is {abs(self.y).max():.3g}"
                )
            else:
                self._h, self._last = h * min(factor, 0.9) if step else h / 4, None
        raise SolveError(f"{MOST_STEPS:,} steps reached only t = {self.t:.6g}: add times or raise tol")

    def _attempt(self, end: float, retried: bool) -> tuple[Step | None, float]:
        """A step and its error as a share of what is allowed, or None if Newton's method fails."""
        h, margin = end - self.t, SAME_TIME * abs(end)
        # Just inside the step, so that a signal which jumps at either end is read on the right side.
        times = (self.t + h * _FRACTIONS).clip(self.t + margin, end - margin)
        try:
            newton = self._factorized(times[0], h)
        except np.linalg.LinAlgError:
            return None, math.inf
        increments = np.zeros((4, len(self.y)))
        if self._last and h < 5 * self._last.h:
            increments[1:] = self._last.extrapolate(h)
        rates = self.dynamics.rates(times, self.y + increments)
        slope, rates, increments, times = rates[0], rates[1:], increments[1:], times[1:]
        # A field that starts at zero may be reached only through the others, one iteration after another.
        previous, settling = math.inf, self.dynamics.fields
        for iteration in range(_ITERATIONS + settling):
            correction = newton.solve(h * TABLEAU @ rates - increments)
            increments = increments + correction
            stages = self.y + increments
            if iteration < settling:
                ranges = _Ranges(stages[2].reshape(settling, -1), self.tol, self._ranges)
            size = ranges.norm(correction)
            contraction = size / previous
            if size < 0.01 or (iteration and size * contraction < 0.05 * (1 - contraction)):
                break
            if not (contraction < 0.7 or (iteration < settling and math.isfinite(size))):
                return None, math.inf
            previous, rates = size, self.dynamics.rates(times, stages)
        else:
            return None, math.inf
        estimate = local_error(newton, h, slope, increments)
        if retried:  # a rough start puts weight on modes too fast to matter
            estimate = newton.smooth(estimate, False)
        error = ranges.norm(estimate) / self._allowed
        if not math.isfinite(error) or abs(stages[2]).max() > 1e100:
            return None, math.inf
        self._contraction = contraction
        if error > 1:
            self._ranges.seed(ranges)
        else:
            self._ranges = ranges
        return Step(h, times, self.y, increments, newton), error

    def _factorized(self, t: float, h: float) -> NewtonMatrix:
        resized = self._newton is None or abs(h / self._newton.h - 1) > 0.02
        # A new Jacobian is worth having sooner when the factorization must be redone anyway.
        slow = self._contraction > (0.02 if resized else 0.1)
        if self._jacobian is None or (slow and not self._fresh):
            self._jacobian, self._newton, self._fresh = self.dynamics.jacobian(t, self.y), None, True
        if self._newton is None or resized:
            self._newton = NewtonMatrix(self._jacobian, h, self.dynamics.coloring)
        return self._newton

    def _accept(self, step: Step, end: float) -> None:
        if step.newton and not (self.steps and self.steps[-1].newton is step.newton):
            self._kept += step.newton.nbytes
        if self.record:
            self.steps.append(step if self._kept < _KEPT_BYTES else replace(step, newton=None))
        self.t, self.y, self._last, self._fresh = end, step.start + step.increments[2], step, False


class _Ranges:
    """What values each field has taken. Errors count against their spread, so kelvin and Celsius agree."""

    def __init__(self, fields: Floats, tol: float, before: "_Ranges | None" = None) -> None:
        self.ends = list(zip(fields.min(axis=1).tolist(), fields.max(axis=1).tolist(), strict=True))
        if before:
            self.ends = [
                (min(a, c), max(b, d)) for (a, b), (c, d) in zip(self.ends, before.ends, strict=True)
            ]
        self._weights = np.array(
            [[1 / (tol * (high - low) + 1e-12 * abs(high) + 1e-300)] for low, high in self.ends]
        )

    def seed(self, other: "_Ranges") -> None:
        """A field that starts flat takes its scale from a rejected step too, or t^4 could never start."""
        self.ends = [own if own[0] < own[1] else new for own, new in zip(self.ends, other.ends, strict=True)]

    def norm(self, errors: Floats) -> float:
        """The largest error, as a share of what is allowed."""
        return float(abs(errors.reshape(*errors.shape[:-1], len(self.ends), -1) * self._weights).max())
