"""One step of the three-stage Radau IIA method: order 5, L-stable.

The formulas are those of Hairer and Wanner, Solving Ordinary Differential Equations II, section IV.8.
Its stages are independent given a guess, so each Newton iteration is a single batched call into torch;
a diagonally implicit method would need one call for each stage.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from drumhead.geometry.curve import Floats
from drumhead.inference.coloring import Matrix

NODES = np.array([(4 - 6**0.5) / 10, (4 + 6**0.5) / 10, 1.0])
_POWERS = np.arange(1, 4)
_INTERPOLATION = np.linalg.inv(NODES[:, None] ** _POWERS)  # stage increments to the cubic's coefficients
TABLEAU = np.linalg.inv(_POWERS * NODES[:, None] ** (_POWERS - 1) @ _INTERPOLATION)

# The tableau has one real eigenvalue and a conjugate pair, of which one member is enough.
_values, _vectors = np.linalg.eig(TABLEAU)
_kept = np.argsort(_values.imag)[1:]
_REAL, _COMPLEX = _values[_kept[0]].real, _values[_kept[1]]
_RIGHT, _LEFT = _vectors[:, _kept] * [1, 2], np.linalg.inv(_vectors)[_kept]


class NewtonMatrix:
    """I - h A (x) J for one Jacobian J at all stages, factorized as one real and one complex block."""

    def __init__(self, jacobian: Matrix, h: float) -> None:
        self.h = h
        self.smooth, entries = _resolvent(jacobian, h * _REAL)
        self._complex, _ = _resolvent(jacobian, h * _COMPLEX)
        self.nbytes = 32 * entries

    def solve(self, stages: Floats, *, transpose: bool = False) -> Floats:
        """For right-hand sides (3, n) or (3, n, columns)."""
        left, right = (_RIGHT.T, _LEFT.T) if transpose else (_LEFT, _RIGHT)
        parts = (left @ stages.reshape(3, -1)).reshape(2, *stages.shape[1:])
        # The real eigenvector and its dual are real, so its part is too.
        parts[0], parts[1] = self.smooth(parts[0].real, transpose), self._complex(parts[1], transpose)
        return (right @ parts.reshape(2, -1)).real.reshape(stages.shape)


def _resolvent(jacobian: Matrix, shift: complex) -> tuple[Callable[[Floats, bool], Floats], int]:
    """The solver of (I - shift J) x = b or its transpose, and how many numbers it stores."""
    if isinstance(jacobian, np.ndarray):
        inverse = np.linalg.inv(np.eye(len(jacobian)) - shift * jacobian)
        return lambda b, transpose: (inverse.T if transpose else inverse) @ b, inverse.size
    matrix = (sparse.eye_array(jacobian.shape[0], format="csr") - shift * jacobian).tocsc()
    try:
        lu = splu(matrix, "MMD_AT_PLUS_A", diag_pivot_thresh=0.01, options={"SymmetricMode": True})
    except RuntimeError as error:
        raise np.linalg.LinAlgError(error) from error
    return lambda b, transpose: lu.solve(b, "T" if transpose else "N"), lu.nnz


@dataclass(frozen=True, eq=False)
class Step:
    h: float
    times: Floats  # (3,)
    start: Floats  # (n,)
    increments: Floats  # (3, n); the last stage is the end of the step
    newton: NewtonMatrix | None  # kept for the derivative while memory allows

    @property
    def stages(self) -> Floats:
        return self.start + self.increments

    def extrapolate(self, h: float) -> Floats:
        """A guess for the increments of the next step."""
        return ((1 + NODES[:, None] * (h / self.h)) ** _POWERS - 1) @ _INTERPOLATION @ self.increments


def local_error(newton: NewtonMatrix, h: float, slope: Floats, increments: Floats) -> Floats:
    """The gap to an embedded third-order solution, damped as stiffness damps the true error."""
    return newton.smooth(_REAL * (h * slope - _INTERPOLATION[0] @ increments), False)
