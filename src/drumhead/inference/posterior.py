"""What the data say about the unknowns near a minimum, to first order."""

import numpy as np
from scipy.special import chdtri

from drumhead.geometry.curve import Floats
from drumhead.inference.objective import Point

_BLIND = 1e-6  # of the largest singular value; smaller ones are the derivative's own error


class Posterior:
    """The Gaussian whose covariance is noise^2 (J'J + penalties)^-1."""

    def __init__(self, point: Point) -> None:
        objective, count = point.objective, len(point.residuals)
        self._point = point
        self._size = _sizes(point)
        left, self._singular, self._right = _svd(point.penalized_jacobian * self._size)
        self._seen = self._singular > _BLIND * self._singular[0]
        # The trace of the hat matrix counts the unknowns that the data, and not a penalty, have paid for.
        self._freedom = count - (left[:count, self._seen[: left.shape[1]]] ** 2).sum()
        self._squares = point.residuals @ point.residuals
        self.noise = 1.0
        if not objective.has_sigma:
            self.noise = np.sqrt(self._squares / self._freedom) if self._freedom > 0.5 else np.nan

    def errors(self, jacobian: Floats) -> Floats:
        """The standard errors of quantities with these derivatives; infinite if nothing constrains one."""
        parts = (jacobian * self._size) @ self._right.T
        spread = self.noise * np.linalg.norm(parts[:, self._seen] / self._singular[self._seen], axis=1)
        blind = np.linalg.norm(parts[:, ~self._seen], axis=1) > 1e-3 * np.linalg.norm(parts, axis=1)
        return np.where(blind, np.inf, spread)

    def undetermined(self) -> str | None:
        """Names the unknowns that the data alone leave free to change by their own size."""
        unknowns = self._point.objective.unknowns
        _, singular, right = _svd(self._point.jacobian * self._size)
        floor = np.fmax(self.noise, _BLIND * singular[0])
        loose = right[singular <= floor]
        if not len(loose):
            return None
        shares = (loose**2).sum(axis=0)
        involved = np.flatnonzero(shares > 0.1 * shares.max())
        names = ", ".join(map(unknowns.label, involved[:6])) + (", ..." if len(involved) > 6 else "")
        remedy = "Measure more, fit fewer unknowns or add a penalty."
        if not self._point.jacobian.any():
            remedy = "No prediction responds to them: does predict use them, with torch operations only?"
        elif (self._singular > floor).all():
            remedy = "The penalty decides them."
        return (
            f"The data do not determine the answer: they fix only {len(unknowns) - len(loose)} of "
            f"{len(unknowns)} combinations of the unknowns, and leave the rest open ({names}). {remedy} "
            "`uncertainty` tells how well the fitted function itself is known."
        )

    def unexplained(self) -> str | None:
        """Says so if noise of the given size would leave such a misfit less than once in 10,000 times."""
        if np.isnan(self.noise):
            return "There are too few data to estimate the noise: give sigma to get standard errors."
        freedom = max(self._freedom, 1)
        if not self._point.objective.has_sigma or self._squares < chdtri(freedom, 1e-4):
            return None
        return (
            f"The misfit is {np.sqrt(self._squares / freedom):.3g} times what sigma explains, so the "
            "standard errors are too small: the model or sigma is wrong, the grid or tol is too coarse, "
            "or this is a local minimum."
        )


def _sizes(point: Point) -> Floats:
    """Each unknown's own size, or less if its effect would make the others' look like rounding."""
    unknowns = point.objective.unknowns
    magnitudes = unknowns.largest(point.vector)
    slopes = unknowns.largest(np.linalg.norm(point.jacobian, axis=0))
    sizes = np.maximum(magnitudes, unknowns.scale)
    most = max(np.sqrt(point.variance) / _BLIND, 1e-3 * (magnitudes * slopes).max())
    return sizes / np.maximum(1, sizes * slopes / (most or np.inf))


def _svd(matrix: Floats) -> tuple[Floats, Floats, Floats]:
    """With a singular value and a right vector for every column, even if there are fewer rows."""
    rows, columns = matrix.shape
    left, singular, right = np.linalg.svd(matrix, full_matrices=rows < columns)
    return left, np.concatenate([singular, np.zeros(columns - len(singular))]), right
