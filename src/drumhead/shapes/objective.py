"""What is minimised: a function of the first k eigenvalues."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from drumhead.geometry.curve import Floats

MAX_K = 100
_NUDGE = 1e-7  # relative


@dataclass(frozen=True)
class Objective:
    function: Callable[[Floats], float]
    k: int
    sign: float = 1.0  # -1 to maximise
    goal: float = -np.inf  # with a value this low there is no need to try other starts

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
        nudges, here = _NUDGE * values[: self.k], self(values)
        changes = np.array([self(nudged) - here for nudged in values[: self.k] + np.diag(nudges)])
        gradient = np.zeros(len(values))
        gradient[: self.k] = np.where(np.isfinite(changes), changes / nudges, 0)
        return gradient

    def sensitivity(self, values: Floats) -> float:
        """The most that a relative error in the values can change the objective, for each unit of it."""
        return float(np.abs(self.gradient(values)) @ values)
