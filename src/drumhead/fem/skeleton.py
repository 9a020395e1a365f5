"""Factorizations of the symmetric matrix that is left on the skeleton once the bubbles are eliminated."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy.linalg import lapack
from scipy.sparse import csc_array
from scipy.sparse.linalg import SuperLU, splu

from drumhead.fem.space import Space
from drumhead.geometry.curve import Floats

Operator = Callable[[Floats], Floats]

_DENSE_LIMIT = 400  # unknowns; below it LAPACK's extra arithmetic costs less than SuperLU's bookkeeping


class _Skeleton:
    """Both kinds take the matrix as (elements, functions, functions) blocks that are zero where fixed."""

    def __init__(self, space: Space) -> None:
        self.size = space.skeleton
        self.numbers = space.numbers[:, : space.element.skeleton]
        self.free = space.free[:, : space.element.skeleton]


class DenseSkeleton(_Skeleton):
    def inverse(self, blocks: Floats) -> Operator:
        factor, indefinite = lapack.dpotrf(self._assemble(blocks), lower=True, overwrite_a=True, clean=False)
        if not indefinite:
            return lambda loads: lapack.dpotrs(factor, loads, lower=True)[0]
        factor, pivots, _ = lapack.dgetrf(self._assemble(blocks), overwrite_a=True)
        return lambda loads: lapack.dgetrs(factor, pivots, loads)[0]

    def negative_count(self, blocks: Floats) -> int:
        factor, pivots, _ = lapack.dsytrf(
            self._assemble(blocks), lower=True, lwork=32 * self.size, overwrite_a=True
        )
        # Bunch-Kaufman marks both rows of a 2 by 2 pivot, which has one eigenvalue of each sign.
        return int(np.count_nonzero(factor.diagonal()[pivots > 0] < 0) + np.count_nonzero(pivots < 0) // 2)

    @cached_property
    def _places(self) -> np.ndarray:
        return (self.numbers[:, :, None] * self.size + self.numbers[:, None]).ravel()

    def _assemble(self, blocks: Floats) -> np.ndarray:
        return np.bincount(self._places, blocks.ravel(), self.size**2).reshape(self.size, self.size).T


class SparseSkeleton(_Skeleton):
    def inverse(self, blocks: Floats) -> Operator:
        return self._factor(blocks).solve

    def negative_count(self, blocks: Floats) -> int:
        # Pivots stay on the diagonal, so U is D L' and has the inertia of the matrix.
        return int(np.count_nonzero(self._factor(blocks).U.diagonal() < 0))

    def _factor(self, blocks: Floats) -> SuperLU:
        kept = self.free[:, :, None] & self.free[:, None]
        numbers = self.numbers.astype(np.int32)
        rows = np.broadcast_to(numbers[:, :, None], kept.shape)[kept]
        columns = np.broadcast_to(numbers[:, None], kept.shape)[kept]
        matrix = csc_array((blocks[kept], (rows, columns)), shape=(self.size, self.size))
        return splu(matrix, permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})


def skeleton_of(space: Space) -> DenseSkeleton | SparseSkeleton:
    return DenseSkeleton(space) if space.skeleton <= _DENSE_LIMIT else SparseSkeleton(space)
