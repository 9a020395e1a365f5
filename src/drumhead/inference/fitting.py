"""Fit unknowns to measurements of anything that is differentiable in them."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Literal

import numpy as np
from tqdm import tqdm

from drumhead.fem import SolveError
from drumhead.fem.threads import one_thread
from drumhead.inference.descent import adam, lbfgs
from drumhead.inference.gauss_newton import LinearModel, gauss_newton, near_minimum
from drumhead.inference.objective import Objective, Point
from drumhead.inference.posterior import Posterior
from drumhead.inference.result import Fit
from drumhead.inference.terms import Measurement, Tikhonov
from drumhead.inference.unknowns import Learnable, Unknowns

MOST_FOR_GAUSS_NEWTON = 500  # unknowns, by default
MOST_FOR_ERRORS = 2_000

Search = Callable[[Point, int, Callable[[Point], None]], bool]


def fit(
    unknowns: Learnable,
    measurements: Measurement | Sequence[Measurement],
    *,
    penalties: Tikhonov | Sequence[Tikhonov] = (),
    method: Literal["gauss-newton", "lbfgs", "adam"] | None = None,
    iterations: int | None = None,
    learning_rate: float = 0.03,
    progress: bool = True,
) -> Fit:
    """Move the unknowns, in place, until the measurements' predictions match their data.

    `unknowns` is a module, a `Scalar`, a parameter, or a list or dictionary of them. Frozen parameters and
    those left out stay as they are. Each experiment is one `Measurement`.

    Gauss-Newton needs few solves but a derivative for each unknown, and is the default up to 500 of them.
    L-BFGS, the default above that, and Adam (with its `learning_rate`) need only gradients. `iterations`
    limits the steps: by default to 200 for Gauss-Newton and 2,000 for the others.
    """
    measurements = [measurements] if isinstance(measurements, Measurement) else list(measurements)
    if not measurements or not all(isinstance(one, Measurement) for one in measurements):
        raise ValueError("measurements must be a Measurement or a list of them")
    moving = Unknowns(unknowns)
    objective = Objective(moving, measurements, [penalties] if isinstance(penalties, Tikhonov) else penalties)
    searches: dict[str, Search] = {
        "gauss-newton": gauss_newton,
        "lbfgs": lbfgs,
        "adam": partial(adam, learning_rate=learning_rate),
    }
    method = method or ("gauss-newton" if len(moving) <= MOST_FOR_GAUSS_NEWTON else "lbfgs")
    if method not in searches:
        raise ValueError(f"method must be one of {list(searches)}, but is {method!r}")
    newton = method == "gauss-newton"
    if newton and len(moving) > MOST_FOR_ERRORS:
        raise ValueError(f"Gauss-Newton is limited to {MOST_FOR_ERRORS:,} unknowns: use method='lbfgs'")
    iterations = (200 if newton else 2_000) if iterations is None else iterations
    if iterations < 1 or not learning_rate > 0:
        raise ValueError("iterations and learning_rate must be positive")

    try:
        first = best = objective.at(moving.get())
    except SolveError as error:
        raise SolveError(f"at the starting values, {error}") from None
    if not np.isfinite(first.jacobian if newton else first.gradient).all():
        raise SolveError("at the starting values, a prediction has no finite derivative")
    history = [first.loss]

    def report(point: Point) -> None:
        nonlocal best
        best = point
        history.append(point.loss)
        bar.set_postfix_str(f"loss {point.loss:.6g}", refresh=False)
        bar.update()

    twin = None
    with one_thread(), tqdm(desc=method, unit=" steps", disable=not progress) as bar:
        try:
            converged = searches[method](first, iterations, report)
            if newton and converged:
                twin = _twin(first, best, iterations)
        finally:  # an interrupted fit leaves its best values, not a failed trial's
            moving.set(best.vector)
    if not newton and len(moving) <= MOST_FOR_ERRORS:
        best = objective.at(best.vector)
        converged = converged and near_minimum(best, LinearModel(best))
    return _conclude(unknowns, best, history, converged, twin)


def _twin(first: Point, best: Point, iterations: int) -> str | None:
    """Unknowns that had no effect at the start betray a symmetry: search again with their moves reversed."""
    blind = np.linalg.norm(first.jacobian, axis=0) < 0.02 * np.linalg.norm(best.jacobian, axis=0)
    unknowns = best.objective.unknowns
    mirrored = np.where(blind, 2 * first.vector - best.vector, best.vector)
    start = best.objective.trial(mirrored) if blind.any() else None
    if start is None or not np.isfinite(start.jacobian).all():
        return None
    found = [start]

    def keep(point: Point) -> None:
        found[0] = point

    gauss_newton(start, min(iterations, 20), keep)
    apart = np.linalg.norm(best.jacobian @ (found[0].vector - best.vector))
    variance = best.variance + 1e-12 * first.loss  # exact data still carry the solver's error
    if found[0].loss > best.loss + 2 * variance or apart**2 <= 25 * variance:
        return None
    index = int(np.argmax(abs(found[0].vector - best.vector) / unknowns.scale))
    return (
        f"The data do not determine the answer: another one, with {unknowns.label(index)} = "
        f"{found[0].vector[index]:.4g}, fits as well. Add a measurement that tells mirror images apart."
    )


def _conclude(
    fitted: Learnable, point: Point, history: list[float], converged: bool, twin: str | None
) -> Fit:
    unknowns = point.objective.unknowns
    notices: list[str | None] = []
    if not converged:
        notices.append(
            "The fit did not converge. Call fit again to go on; if the loss no longer falls, try other "
            "starting values or a smaller tol, and see that predict computes everything from the unknowns."
        )
    if len(unknowns) <= MOST_FOR_ERRORS:
        posterior = Posterior(point)
        errors, doubt = posterior.errors(np.eye(len(unknowns))), posterior.undetermined() or twin
        notices += [doubt, posterior.unexplained() if converged else None]
    else:
        posterior, errors = None, np.full(len(unknowns), np.nan)
        doubt = f"With over {MOST_FOR_ERRORS:,} unknowns, it is not checked whether the data determine them."
        notices.append(doubt)
    for index in np.flatnonzero((point.vector <= unknowns.low) | (point.vector >= unknowns.high)):
        notices.append(f"{unknowns.label(int(index))} is at its bound, where a standard error means little.")
    return Fit(
        fitted=fitted,
        values=unknowns.split(point.vector.copy()),
        errors=unknowns.split(errors),
        history=np.array(history),
        misfit=float(np.sqrt(np.mean(point.residuals**2))),
        converged=bool(converged),
        determined=doubt is None,
        notices=tuple(filter(None, notices)),
        _unknowns=unknowns,
        _posterior=posterior,
    )
