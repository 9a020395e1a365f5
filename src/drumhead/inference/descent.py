"""Searches that need only the gradient, whose cost does not grow with the number of unknowns.

Each reports every better point, and returns whether it stopped making progress before its last iteration.
"""

from collections.abc import Callable

import numpy as np
import torch
from scipy.optimize import Bounds, minimize

from drumhead.geometry.curve import Floats
from drumhead.inference.gauss_newton import stagnant
from drumhead.inference.objective import Point

_WINDOW = 30  # iterations over which progress is judged


def lbfgs(point: Point, iterations: int, report: Callable[[Point], None]) -> bool:
    objective, unknowns = point.objective, point.objective.unknowns
    best, losses = point, [point.loss]

    def loss_and_gradient(scaled: Floats) -> tuple[float, Floats]:
        nonlocal best
        trial = objective.trial(scaled * unknowns.scale)
        if trial is None or not np.isfinite(trial.gradient).all():
            # Infinity would end the line search. A higher loss with the slope reversed makes it back off.
            return 2 * losses[-1] + 1, -best.gradient * unknowns.scale
        if trial.loss < best.loss:
            report(best := trial)
        return trial.loss, trial.gradient * unknowns.scale

    def stop_if_stagnant(scaled: Floats) -> None:
        losses.append(best.loss)
        if stagnant(losses, _WINDOW, best):
            raise StopIteration

    outcome = minimize(
        loss_and_gradient,
        point.vector / unknowns.scale,
        jac=True,
        method="L-BFGS-B",
        bounds=Bounds(unknowns.low / unknowns.scale, unknowns.high / unknowns.scale),
        callback=stop_if_stagnant,
        options={"maxiter": iterations, "maxcor": 30, "maxls": 60, "ftol": 1e-12, "gtol": 0},
    )
    return outcome.nit < iterations


def adam(point: Point, iterations: int, report: Callable[[Point], None], *, learning_rate: float) -> bool:
    """The rate is relative to each tensor's starting size.

    If a step fails or progress pauses, the search starts again from the best point at half the rate.
    """
    objective, scale = point.objective, point.objective.unknowns.scale
    scaled = torch.from_numpy(point.vector / scale)
    # A short memory of the gradient's size, which falls by orders of magnitude during a fit.
    optimizer = torch.optim.Adam([scaled], lr=learning_rate, betas=(0.9, 0.99), eps=1e-300)
    best, losses, waited = point, [point.loss], 0
    for _ in range(iterations):
        scaled.grad = torch.from_numpy(point.gradient * scale)
        optimizer.step()
        trial, waited = objective.trial(scaled.numpy() * scale), waited + 1
        if trial is None or not np.isfinite(trial.gradient).all() or waited > _WINDOW:
            optimizer.param_groups[0]["lr"] /= 2
            optimizer.state.clear()
            trial, waited = best, 0
        point = trial
        scaled.copy_(torch.from_numpy(point.vector / scale))
        if point.loss < best.loss:
            report(best := point)
            waited = 0
        losses.append(point.loss)
        if len(losses) > 2 * _WINDOW and max(losses[-2 * _WINDOW :]) - best.loss < 0.1 * best.variance:
            return True
    return False
