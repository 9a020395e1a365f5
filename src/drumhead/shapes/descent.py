"""From one start to a local optimum, by sequential quadratic programming with a BFGS Hessian."""

from collections import deque

import numpy as np

from drumhead.shapes.families import Design
from drumhead.shapes.objective import Objective
from drumhead.shapes.response import Response
from drumhead.shapes.step import best_step

_LONGEST_STEP = 0.5  # in the norm of the family's stiffness
_DAMPINGS = (0.1, 1e6)  # the least and the most of that stiffness to add to the Hessian, if any
_CURVATURES = (1e-5, 1e4)  # the range of the Hessian's eigenvalues
_SOFTEST = 0.8  # the least factor on the whole Hessian in one step
# A step along a cluster splits it slightly, and the next step mends that. So a step counts as progress if it
# beats the worst of the last few values, rather than the last.
_MEMORY = 3


class Descent:
    """Proposes designs and is told their responses, so that many descents can share a batch."""

    def __init__(self, design: Design, objective: Objective, negligible: float) -> None:
        """It finishes once a step would gain less than `negligible`, relative to the sensitivity."""
        self.design, self.value = design, np.inf  # the best so far
        self.eigenvalues = np.zeros(0)  # of that design, at the fixed size
        self.finished, self.blocked = not design.sound, False  # blocked: a better design would be unsound
        self._objective, self._negligible = objective, negligible
        self._stiffness = np.kron(np.eye(len(design.centers)), design.family.stiffness)
        self._hessian, self._damping = self._stiffness.copy(), 0.0
        self._current: Response | None = None
        self._recent: deque[float] = deque(maxlen=_MEMORY)

    def propose(self) -> Design | None:
        """The next design to evaluate; None once there is nothing to gain."""
        if self.finished:
            return None
        if self._current is None:
            return self.design
        sensitivity, self.blocked = self._objective.sensitivity(self._current.values), False
        while sensitivity and self._damping < _DAMPINGS[1]:
            hessian = self._hessian + self._damping * self._stiffness
            step = best_step(
                self._current, self._objective, hessian, sensitivity=sensitivity, negligible=self._negligible
            )
            if step and step.decrease < self._negligible:
                break
            if step and step.change @ self._stiffness @ step.change < _LONGEST_STEP**2:
                self._step, design = step, self._current.design.moved(step.change)
                if design.sound:
                    return design
                self.blocked = True
            self._stiffen()
        self.finished = True
        return None

    def observe(self, response: Response | None) -> None:
        """Take the response of the design last proposed, or None if it has none."""
        value = np.inf if response is None else self._objective(response.values)
        if self._current is None:
            self.finished = value == np.inf
        elif response is not None:
            self._learn(self._current, response)
        if response is not None and value < max(self._recent, default=np.inf):
            self._current, self._damping = response, self._damping / 4
            self._recent.append(value)
            if value < self.value:
                self.design, self.value, self.eigenvalues = response.design, value, response.values
        else:
            self._stiffen()

    def within(self, share: float) -> float:
        """The value that is worse than the best by this share of the objective's sensitivity."""
        return self.value + share * self._objective.sensitivity(self.eigenvalues)

    def _learn(self, before: Response, after: Response) -> None:
        """Powell's damped BFGS update, on the change in the Lagrangian's gradient."""
        change, multipliers = self._step.change, self._step.multipliers
        rotation = before.rotation_to(after)
        found = after.gradient(rotation.T @ multipliers @ rotation) - before.gradient(multipliers)
        # A ratio of eigenvalues is far flatter than the first guess, in more directions than there are steps.
        self._hessian *= np.clip(change @ found / (change @ self._hessian @ change), _SOFTEST, 1)
        expected = self._hessian @ change
        curvature = change @ expected
        if change @ found < 0.2 * curvature:
            found = expected + (found - expected) * 0.8 * curvature / (curvature - change @ found)
        self._hessian += np.outer(found, found) / (change @ found) - np.outer(expected, expected) / curvature
        # Across a kink the curvature is unbounded, and rounding would soon leave the matrix indefinite.
        curvatures, directions = np.linalg.eigh(self._hessian)
        self._hessian = directions * curvatures.clip(*_CURVATURES) @ directions.T

    def _stiffen(self) -> None:
        self._damping = max(4 * self._damping, _DAMPINGS[0])
