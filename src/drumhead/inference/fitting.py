"""Fit unknowns to measurements of anything that is differentiable in them."""

from collections.abc import Callable, Iterable, Sequence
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
from drumhead.inference.restarts import better_scale, twin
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
    penalties = list(penalties) if isinstance(penalties, Iterable) else [penalties]
    if not all(isinstance(one, Tikhonov) for one in penalties):
        raise ValueError("penalties must be a Tikhonov or a list of them")
    objective = Objective(moving, measurements, penalties)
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
    if not iterations >= 1 or not learning_rate > 0:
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

    def search(start: Point) -> bool:
        nonlocal best
        stopped = searches[method](start, iterations, report)
        if newton or len(moving) > MOST_FOR_ERRORS:
            return stopped
        best = objective.at(best.vector)
        return stopped and near_minimum(best, LinearModel(best))

    posterior, scale = None, moving.scale
    doubt: str | None = (
        f"With over {MOST_FOR_ERRORS:,} unknowns, it is not checked whether the data determine them."
    )
    with one_thread(), tqdm(desc=method, unit=" steps", disable=not progress) as bar:
        try:
            converged = search(first)
            if len(moving) <= MOST_FOR_ERRORS:
                if converged and (better := better_scale(best)) is not None:
                    stalled, moving.scale = best, better
                    converged = (
                        search(objective.at(best.vector)) or best.loss > stalled.loss - stalled.variance
                    )
                    moving.scale = scale
                posterior = Posterior(best)
                doubt = posterior.undetermined()
                if newton and converged and not doubt:
                    doubt = twin(first, best, iterations)
        finally:  # an interrupted fit leaves its best values, not a failed trial's
            moving.set(best.vector)
    return _conclude(unknowns, best, history, converged, posterior, doubt)


def _conclude(
    fitted: Learnable,
    point: Point,
    history: list[float],
    converged: bool,
    posterior: Posterior | None,
    doubt: str | None,
) -> Fit:
    unknowns = point.objective.unknowns
    notices: list[str | None] = []
    if not converged:
        notices.append(
            "The fit did not converge. Call fit again to go on; if the loss no longer falls, try other "
            "starting values or a smaller tol, and see that predict uses only torch operations."
        )
    notices += [doubt, posterior.unexplained() if posterior and converged else None]
    errors = posterior.errors(np.eye(len(unknowns))) if posterior else np.full(len(unknowns), np.nan)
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
