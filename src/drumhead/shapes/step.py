"""The best step on the local model: the objective of the matrix's eigenvalues, plus a quadratic.

That model has kinks, where eigenvalues meet and wherever the objective has its own. Cutting planes find them
all alike, as in the proximal bundle method, and each costs one small `eigh` rather than a solve.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import nnls

from drumhead.geometry.curve import Floats
from drumhead.shapes.objective import Objective
from drumhead.shapes.response import Response

_MAX_PLANES = 80
_ENOUGH = 0.8  # of the decrease that the planes promise


@dataclass(frozen=True, eq=False)
class Step:
    change: Floats  # in the parameters
    decrease: float  # that the model expects, relative to the objective's sensitivity
    multipliers: Floats  # (count, count) on the matrix's entries: the Lagrangian, in the same unit


def best_step(
    response: Response, objective: Objective, hessian: Floats, *, sensitivity: float, negligible: float
) -> Step | None:
    """None if the step is too long for the planes to follow the model; a stiffer `hessian` shortens it.

    That, and `negligible`, a decrease not worth finding, are in units of `sensitivity`.
    """
    whitening = lapack.dtrtri(np.linalg.cholesky(hessian), lower=1)[0]
    here, count = objective(response.values), len(response.values)
    # Minimising the highest plane plus |x|^2 / 2 is a least-distance problem, so one call of NNLS solves it
    # (Lawson and Hanson). A plane's column holds its slope, a 1, and 1 + its height at x = 0.
    planes, target = np.ones((len(hessian) + 2, _MAX_PLANES)), np.zeros(len(hessian) + 2)
    target[-1] = 1
    weights = np.empty((_MAX_PLANES, count, count))
    x, values, vectors, rise = np.zeros(len(hessian)), response.values, np.eye(count), 0.0
    heights, promised = np.empty(_MAX_PLANES), np.inf
    best, best_x, best_rise = None, x, 0.0
    for used in range(1, _MAX_PLANES + 1):
        weights[used - 1] = vectors * (objective.gradient(values) / sensitivity) @ vectors.T
        planes[:-2, used - 1] = slope = whitening @ response.gradient(weights[used - 1])
        heights[used - 1] = rise - slope @ x
        # Where the model is concave, a plane passes above the best point so far. It is put as far below.
        level = best_rise - best_x @ planes[:-2, :used]
        planes[-1, :used] = 1 + level - np.abs(heights[:used] - level)
        if planes[-1, used - 1] - 1 + slope @ x + x @ x / 2 < -(1 + _ENOUGH) / 2 * promised:
            break  # the new plane cuts next to nothing off
        shares = nnls(planes[:, :used], target, maxiter=20 * _MAX_PLANES)[0]
        shares /= 1 - planes[-1, :used] @ shares
        x = -planes[:-2, :used] @ shares
        promised = 1 - shares.sum() - x @ x / 2
        values, vectors = np.linalg.eigh(response.matrix(x @ whitening))
        rise = (objective(values) - here) / sensitivity if values[0] > 0 else np.inf
        if rise == np.inf:
            break
        if (decrease := -rise - x @ x / 2) > (best.decrease if best else 0) or promised < negligible:
            multipliers = (shares @ weights[:used].reshape(used, -1)).reshape(count, count)
            best, best_x, best_rise = Step(x @ whitening, decrease, multipliers), x, rise
        if best and (best.decrease >= _ENOUGH * promised or promised < negligible):
            return best
    return best if best and best.decrease > negligible else None
