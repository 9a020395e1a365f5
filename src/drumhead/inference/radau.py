"""One step of the three-stage Radau IIA method: order 5, L-stable.

The formulas are those of Hairer and Wanner, Solving Ordinary Differential Equations II, section IV.8.
Its stages are independent given a guess, so each Newton iteration is a single batched call into torch;
a diagonally implicit method would need one call for each stage.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.linalg import get_lapack_funcs
from scipy.sparse.linalg import splu

from drumhead.geometry.curve import Floats, Indices
from drumhead.inference.coloring import Coloring, Matrix

Solver = Callable[[Floats, bool], Floats]  # takes right-hand sides, and whether to transpose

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

    def __init__(self, jacobian: Matrix, h: float, coloring: Coloring) -> None:
        self.h, shifts = h, (-h * _REAL, -h * _COMPLEX)
        if isinstance(jacobian, np.ndarray):
            (self.smooth, self._complex), entries = (
                (dense_solver(s * jacobian) for s in shifts),
                jacobian.size,
            )
        else:
            order = coloring.order()
            permuted = jacobian[order].tocsc()[:, order]
            (self.smooth, entries), (self._complex, _) = (_sparse_solver(s * permuted, order) for s in shifts)
        self.nbytes = 32 * entries

    def solve(self, stages: Floats, *, transpose: bool = False) -> Floats:
        """For right-hand sides (3, n) or (3, n, columns)."""
        left, right = (_RIGHT.T, _LEFT.T) if transpose else (_LEFT, _RIGHT)
        parts = (left @ stages.reshape(3, -1)).reshape(2, *stages.shape[1:])
        # The real eigenvector and its dual are real, so its part is too.
        parts[0], parts[1] = self.smooth(parts[0].real, transpose), self._complex(parts[1], transpose)
        return (right @ parts.reshape(2, -1)).real.reshape(stages.shape)


def dense_solver(matrix: NDArray) -> Solver:
    """The solver of (I + matrix) x = b or its transpose; `lu_solve` spends longer on its checks."""
    factorize, solve = get_lapack_funcs(("getrf", "getrs"), dtype=matrix.dtype)
    np.einsum("ii->i", matrix)[:] += 1
    lu, pivots, _ = factorize(matrix.T, overwrite_a=True)
    return lambda b, transpose: solve(lu, pivots, b, not transpose)[0]


def _sparse_solver(matrix: sparse.csc_array, order: Indices) -> tuple[Solver, int]:
    """The same for a matrix whose rows and columns are permuted by `order`, and the size of its factors."""
    matrix = matrix + sparse.eye_array(len(order), format="csc")
    try:
        lu = splu(matrix, "NATURAL", 0.01, relax=1, panel_size=1, options={"SymmetricMode": True})
    except RuntimeError as error:
        raise np.linalg.LinAlgError(error) from error

    def solve(b: Floats, transpose: bool) -> Floats:
        x = np.empty(b.shape, b.dtype)
        x[order] = lu.solve(b.take(order, axis=0), "T" if transpose else "N")
        return x

    return solve, lu.nnz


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
