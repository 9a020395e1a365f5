"""Gauss-Newton steps within a trust region and the unknowns' bounds.

SciPy's `least_squares` takes the same steps but stops at relative tolerances. Here a fit ends when no step
could matter against the noise, which saves solves and ends the slow drift of a network's weights.
"""

from collections.abc import Callable

import numpy as np

from drumhead.geometry.curve import Floats
from drumhead.inference.objective import Point

_NEGLIGIBLE = 5e-5  # of the variance: the gain of a step of a hundredth of a standard error


class LinearModel:
    """The residuals to first order, over the unknowns that no bound holds back, in units of their scale."""

    def __init__(self, point: Point) -> None:
        unknowns = point.objective.unknowns
        self._matrix, self._residuals = point.least_squares()
        slope = self._residuals @ self._matrix
        held = np.where(slope > 0, point.vector <= unknowns.low, point.vector >= unknowns.high)
        self._scale = np.where(held, 0, unknowns.scale)
        left, singular, right = np.linalg.svd(self._matrix * self._scale, full_matrices=False)
        seen = singular > 1e-12 * singular[0]
        self._singular, self._right, self._along = singular[seen], right[seen], (self._residuals @ left)[seen]

    def step(self, radius: float) -> Floats:
        """The best step no longer than about `radius`, by Newton's method on the damping (More, 1978)."""
        squares, damping = self._singular**2, 0.0
        for _ in range(30):
            parts = self._singular * self._along / (squares + damping)
            if (length := np.linalg.norm(parts)) <= 1.05 * radius:
                break
            damping += (length / radius - 1) * length**2 / (parts**2 / (squares + damping)).sum()
        return -(parts @ self._right) * self._scale

    def gain(self, step: Floats) -> float:
        """By how much the step should lower the loss."""
        change = self._matrix @ step
        return float(-change @ (self._residuals + change / 2))

    def gain_within(self, radius: float) -> float:
        return self.gain(self.step(radius))


def gauss_newton(point: Point, iterations: int, report: Callable[[Point], None]) -> bool:
    """Reports each better point, and returns whether the last is a minimum."""
    objective, unknowns = point.objective, point.objective.unknowns
    radius, losses = 1.0, [point.loss]
    while True:
        model = LinearModel(point)
        negligible = _NEGLIGIBLE * min(point.variance, 2 * point.loss / len(point.residuals))
        tiny = (abs(model.step(np.inf)) <= 1e-9 * np.maximum(abs(point.vector), 1e-3 * unknowns.scale)).all()
        if tiny or model.gain_within(np.inf) <= negligible:
            return True
        if stagnant(losses, 5, point) and near_minimum(point, model, 10 * radius):
            return True
        if len(losses) > iterations:
            return False
        while True:
            step = model.step(radius)
            length = float(np.linalg.norm(step / unknowns.scale))
            if length < 1e-12 or model.gain(step) <= negligible:
                return near_minimum(point, model)
            vector = (point.vector + step).clip(unknowns.low, unknowns.high)
            gain = model.gain(vector - point.vector)
            trial = objective.trial(vector) if gain > 0 else None
            if trial and trial.loss < point.loss and np.isfinite(trial.jacobian).all():
                break
            radius = length / 4
        agreement = (point.loss - trial.loss) / gain
        radius = max(radius, 3 * length) if agreement > 0.75 else length / 2 if agreement < 0.25 else radius
        report(point := trial)
        losses.append(point.loss)


def stagnant(losses: list[float], window: int, point: Point) -> bool:
    return len(losses) > window and losses[-window - 1] - losses[-1] < 0.1 * point.variance


def near_minimum(point: Point, model: LinearModel, radius: float = 0.1) -> bool:
    """Once progress has stopped: whether what is left lies within the noise or the solver's error."""
    best = model.step(max(radius, 0.1))
    return model.gain(best) <= 2 * point.variance or (abs(best) < 1e-4 * point.objective.unknowns.scale).all()
