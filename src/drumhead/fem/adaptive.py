"""Solve, estimate and refine until the tolerance is met, or plainly cannot be."""

import numpy as np

from drumhead.fem.errors import MAX_UNKNOWNS, SolveError
from drumhead.fem.forecast import first_plan, waves_per_element
from drumhead.fem.problem import Problem, Solution
from drumhead.fem.roughness import hiding_places

_ROUNDS = 40
_MAX_GAIN = 1000  # to aim for in one round; a coarse solution is a poor guide to more
_TREND_UNKNOWNS = 30_000  # below this, a slow start says little about the rate to come


def solve_adaptively(problem: Problem, count: int, tol: float) -> Solution:
    sample = problem.sample if problem.coefficients.vary else None
    plan = first_plan(problem.outline, count, tol, sample)
    history: list[tuple[int, float]] = []
    while True:
        plan = plan.sound()
        solution = problem.solve_on(plan, count, tol)
        worst = int(solution.errors.argmax())
        # A mode can hide in a well that the mesh is too coarse for, where no computed mode shows an error.
        too_coarse = solution.waves > 1.2 * waves_per_element(plan.order, tol)
        accurate = solution.errors[worst] <= tol
        if accurate and sample and not too_coarse.any():
            too_coarse = hiding_places(solution.modes.space, sample)
        if accurate and not too_coarse.any():
            return solution
        history.append((solution.modes.space.size, solution.errors[worst] / tol))
        if solution.rounding.max() > tol / 2:
            worst, reason = int(solution.rounding.argmax()), "is too close to 0 for double precision"
        elif len(history) == _ROUNDS or _is_hopeless(history):
            reason = "converges too slowly, as it does where a coefficient is very rough"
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
    earlier = [entry for entry in history if 10 * entry[0] <= history[-1][0]]
    if not earlier or history[-1][0] < _TREND_UNKNOWNS:
        return False
    (size_before, excess_before), (size, excess) = np.log([earlier[-1], history[-1]])
    rate = (excess_before - excess) / (size - size_before)
    return bool(excess > 0 and excess > rate * (np.log(10 * MAX_UNKNOWNS) - size))
