"""Gauss-Newton steps within a trust region and the unknowns' bounds.

SciPy's `least_squares` takes the same steps but stops at relative tolerances. Here a fit ends when no step
could matter against the noise, which saves solves and ends the slow drift of a network's weights.
"""

from collections.abc import Callable

import numpy as np

from drumhead.geometry.curve import Floats
from drumhead.inference.objective import Point

_NEGLIGIBLE = 2e-4  # of the variance: the gain of a step of a fiftieth of a standard error


class LinearModel:
    """The residuals to first order, over the unknowns that no bound holds back, in units of their scale."""

    def __init__(self, point: Point, before: Point | None = None) -> None:
        self._point, self._before, self._matrix = point, before, point.penalized_jacobian
        self._scale = np.where(point.held, 0, point.objective.unknowns.scale)
        left, singular, right = np.linalg.svd(self._matrix * self._scale, full_matrices=False)
        seen = singular > 1e-12 * singular[0]
        self._left, self._singular, self._right = left[:, seen], singular[seen], right[seen]

    def step(self, radius: float, residuals: Floats | None = None) -> Floats:
        """The best step no longer than about `radius`, or the equally damped answer to other residuals."""
        slopes = self._singular * (self._point.penalized_residuals @ self._left)
        damped = self._singular**2
        for _ in range(30):  # Newton's method on the damping (More, 1978)
            parts = slopes / damped
            if (length := np.linalg.norm(parts)) <= 1.05 * radius:
                break
            damped = damped + (length / radius - 1) * length**2 / (parts**2 / damped).sum()
        if residuals is not None:
            parts = self._singular * (residuals @ self._left) / damped
        return -(parts @ self._right) * self._scale

    def curvature(self, step: Floats) -> Floats | float:
        """What the residuals should add to first order, judged by how the last move changed the Jacobian."""
        if self._before is None:
            return 0.0
        move = self._point.vector - self._before.vector
        effect = self._matrix @ move
        along = (self._matrix @ step) @ effect / (effect @ effect + 1e-300)
        return along * (self._matrix - self._before.penalized_jacobian) @ (step - along / 2 * move)

    def bend(self, step: Floats, radius: float, curvature: Floats | float) -> Floats:
        """The step again, allowing for the residuals' curvature, unless that would change it too much."""
        bent, scale = self.step(radius, self._point.penalized_residuals + curvature), self._scale
        gap, length = (np.linalg.norm(one[scale > 0] / scale[scale > 0]) for one in (bent - step, step))
        return bent if gap < 0.5 * length else step

    def gain(self, step: Floats) -> float:
        """By how much the step should lower the loss."""
        change = self._matrix @ step
        return float(-change @ (self._point.penalized_residuals + change / 2))


def gauss_newton(point: Point, iterations: int, report: Callable[[Point], None]) -> bool:
    """Reports each better point, and returns whether the last is a minimum."""
    scale = point.objective.unknowns.scale
    radius, losses, before = 0.5, [point.loss], None
    while True:
        model = LinearModel(point, before)
        variance = min(point.variance, 2 * point.loss / len(point.residuals))
        negligible, full = _NEGLIGIBLE * variance, model.step(np.inf)
        if model.gain(full) <= negligible or (abs(full) <= 1e-9 * (abs(point.vector) + 1e-3 * scale)).all():
            return True
        if stagnant(losses, 5, point) and near_minimum(point, model, 10 * radius):
            return True
        if len(losses) > iterations:
            return False
        last = model.gain(full) < min(variance / 2, (before.loss - point.loss) / 100 if before else 0)
        if last and _needs_no_trial(point, model, full, radius):
            report(point.extrapolated(full))
            return True
        better = None
        while better is None:
            step = model.step(radius)
            length = float(np.linalg.norm(step / scale))
            if length < 1e-12 or model.gain(step) <= negligible:
                return near_minimum(point, model)
            better, agreement = _try(point, model, radius)
            if agreement > 0.75:
                radius = max(radius, length * (10 if abs(agreement - 1) < 1e-3 else 2.5))
            elif agreement < 0.25:
                radius = length / 2 if better else length / 4
        before = point
        report(point := better)
        losses.append(point.loss)


def _needs_no_trial(point: Point, model: LinearModel, step: Floats, radius: float) -> bool:
    """Whether a last step, of under one standard error, is too short and straight to go wrong."""
    unknowns, end = point.objective.unknowns, point.vector + step
    return bool(
        np.linalg.norm(step / unknowns.scale) < radius / 10
        and (abs(step) <= 0.01 * unknowns.largest(point.vector)).all()
        and (unknowns.clip(end) == end).all()
        and np.linalg.norm(model.curvature(step)) < 0.01 * np.linalg.norm(point.penalized_jacobian @ step)
    )


def _try(point: Point, model: LinearModel, radius: float) -> tuple[Point | None, float]:
    """A better point within the radius if there is one, and the share of the promised gain that it keeps."""
    objective, step = point.objective, model.step(radius)
    gain = model.gain(objective.unknowns.clip(point.vector + step) - point.vector)
    if not gain > 0:
        return None, 0.0
    trial = objective.trial(point.vector + model.bend(step, radius, model.curvature(step)))
    if trial and point.loss - trial.loss < 0.25 * gain:  # follow a valley by the curvature that this showed
        linear = point.penalized_residuals + point.penalized_jacobian @ (trial.vector - point.vector)
        if (bent := model.bend(step, radius, trial.penalized_residuals - linear)) is not step:
            trial = objective.trial(point.vector + bent)
    if not (trial and trial.loss < point.loss):
        return None, 0.0
    return (trial, (point.loss - trial.loss) / gain) if np.isfinite(trial.jacobian).all() else (None, 0.0)


def stagnant(losses: list[float], window: int, point: Point) -> bool:
    return len(losses) > window and losses[-window - 1] - losses[-1] < 0.1 * point.variance


def near_minimum(point: Point, model: LinearModel, radius: float = 0.1) -> bool:
    """Once progress has stopped: whether what is left lies within the noise or the solver's error."""
    best = model.step(max(radius, 0.1))
    return model.gain(best) <= 2 * point.variance or abs(best / point.objective.unknowns.scale).max() < 1e-4
