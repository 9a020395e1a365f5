"""Solve, estimate and refine until the tolerance is met, or plainly cannot be."""

import numpy as np

from drumhead.fem.errors import MAX_UNKNOWNS, SolveError
from drumhead.fem.forecast import first_plan, waves_per_element
from drumhead.fem.problem import Problem, Solution

_ROUNDS = 40
_MAX_GAIN = 1000  # to aim for in one round; a coarse solution is a poor guide to more
_TREND_UNKNOWNS = 30_000  # below this, a slow start says little about the rate to come


def solve_adaptively(problem: Problem, count: int, tol: float) -> Solution:
    plan = first_plan(problem.outline, count, tol, max_size=0.6 if problem.coefficients.plain else 0.25)
    history: list[tuple[int, float]] = []
    while True:
        plan = plan.sound()
        solution = problem.solve_on(plan, count, tol)
        worst = int(solution.errors.argmax())
        # A mode can hide in a well that the mesh is too coarse for, where no computed mode shows an error.
        too_coarse = solution.waves > 1.2 * waves_per_element(plan.order, tol)
        if solution.errors[worst] <= tol and not too_coarse.any():
            too_coarse = problem.hiding_places(solution.modes.space)
            if not too_coarse.any():
                return solution
        history.append((solution.modes.space.size, solution.errors[worst] / tol))
        if solution.rounding.max() > tol / 2:
            worst, reason = int(solution.rounding.argmax()), "is too close to 0 for double precision"
        elif len(history) == _ROUNDS or _is_hopeless(history):
            reason = "converges too slowly, as it does where a coefficient jumps"
        else:
            shares = solution.shares * (solution.errors / (solution.shares.sum(axis=0) + 1e-300))
            plan = plan.repaired(shares / max(tol, solution.errors[worst] / _MAX_GAIN), too_coarse)
            continue
        raise SolveError(
            f"tol = {tol:g} cannot be met: value {worst + 1}, near {solution.values[worst]:.6g} with a "
            f"relative error of {solution.errors[worst]:.1g}, {reason}; raise tol"
        )


def _is_hopeless(history: list[tuple[int, float]]) -> bool:
    """Whether the trend of (unknowns, error over tolerance) would pass the limit on size by far."""
    if len(history) < 5 or history[-1][0] < _TREND_UNKNOWNS:
        return False
    (size_before, excess_before), (size, excess) = np.log([history[-5], history[-1]])
    rate = (excess_before - excess) / max(size - size_before, 1e-9)
    return bool(excess > 0 and excess > rate * (np.log(10 * MAX_UNKNOWNS) - size))
