"""What is minimised: a function of the first k eigenvalues."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from drumhead.geometry.curve import Floats

MAX_K = 100
_NUDGES = (1e-9, 1e-4)  # relative
# Steps land exactly on the kinks of a `max`, and differences across a kink are no gradient of either side.
_SIDESTEP = 1 + 100 * _NUDGES[0] * np.sin(np.arange(MAX_K) ** 2)


@dataclass(frozen=True)
class Objective:
    function: Callable[[Floats], Any]
    k: int
    sign: float = 1.0  # -1 to maximise
    goal: float = -np.inf  # with a value this low there is no need to try other starts
    broadcasts: bool = False  # whether the function also takes (k, n) values, and returns (n,)

    def __call__(self, values: Floats) -> float:
        """Infinite where the function is undefined. It gets a copy, which it may change."""
        try:
            result = self.function(values[: self.k].copy())
        except ArithmeticError:
            return np.inf
        except IndexError as error:
            raise ValueError(
                f"the objective asks for more than its k = {self.k} values, which are values[0] to "
                f"values[{self.k - 1}]; raise k"
            ) from error
        try:
            value = self.sign * float(result)
        except TypeError:
            raise ValueError(f"the objective must return one number, not {result!r}") from None
        return value if abs(value) < np.inf else np.inf

    def gradient(self, values: Floats) -> Floats:
        """By forward differences, which ask nothing of how the function is written."""
        base, gradient = values[: self.k] * _SIDESTEP[: self.k], np.zeros(len(values))
        with np.errstate(all="ignore"):
            for nudge in _NUDGES:
                trials = base[:, None] * _trial_factors(self.k, nudge)
                results = (
                    self.sign * self.function(trials) if self.broadcasts else np.array([*map(self, trials.T)])
                )
                if results[-1] not in results[:-1].tolist():
                    break  # or else the function rounds, as in single precision, and has not felt the nudge
            slopes = (results[:-2] - results[-2]) / (nudge * base)
        gradient[: self.k] = np.where(np.isfinite(slopes), slopes, 0)
        return gradient

    def sensitivity(self, values: Floats) -> float:
        """The most that a relative error in the values can change the objective, for each unit of it."""
        return float(np.abs(self.gradient(values)) @ values)


@cache
def _trial_factors(k: int, nudge: float) -> Floats:
    """(k, k + 2) on the values: each nudged in turn, then none, then all by uneven shares of a nudge."""
    return 1 + nudge * np.column_stack([np.eye(k, k + 1), np.sin(np.arange(1, k + 1)) / 2])
