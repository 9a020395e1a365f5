"""Sparse Jacobians from a few backward passes: rows that share no column are found in the same pass."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from drumhead.geometry.curve import Floats, Indices
from drumhead.inference.grid import Grid

Matrix = Floats | sparse.csr_array

MOST_COUPLED = 2_048  # unknowns of an equation in which every node depends on every other
_FARTHEST = 2  # neighbours of neighbours, as in a Laplacian of a Laplacian
_SMALL = 100  # unknowns, below which dense linear algebra is the faster


class Coloring:
    """Assumes that nodes depend on their neighbours only, tests that each time, and widens if it fails."""

    def __init__(self, grid: Grid, fields: int) -> None:
        self._grid, self._fields, self._reach = grid, fields, 1

    def jacobians(self, pull: Callable[[Tensor], Tensor]) -> list[Matrix]:
        """`pull` maps (passes, n) cotangents to their (passes, matrices, n) products with the matrices."""
        while self._reach <= _FARTHEST:
            pattern = _pattern(self._grid, self._fields, self._reach)
            if matrices := pattern.assemble(pull(pattern.seeds).numpy()):
                return matrices
            self._reach += 1
        size = self._fields * self._grid.weights.numel()
        if size > MOST_COUPLED:
            raise ValueError(
                f"rate couples distant nodes, which is limited to {MOST_COUPLED:,} unknowns, "
                f"but there are {size:,}: use a coarser grid"
            )
        return list(pull(torch.eye(size, dtype=torch.float64)).numpy().swapaxes(0, 1))


@dataclass(frozen=True, eq=False)
class _Pattern:
    entries: sparse.csr_array  # where the Jacobian may be nonzero
    rows: Indices  # of each entry
    colors: Indices  # of each entry's row
    seeds: Tensor  # (colors + 1, n): each color's rows, then a random vector for the test
    spread: sparse.csr_array  # multiplies entries by that vector and sums each column

    def assemble(self, products: Floats) -> list[Matrix]:
        """The matrices, or none if some entry lies outside the pattern."""
        columns, shape = self.entries.indices, self.entries.shape
        values = products[self.colors, :, columns]
        with np.errstate(invalid="ignore"):
            if (abs(self.spread @ values - products[-1].T) > 1e-10 * abs(values).max(axis=0)).any():
                return []
        if shape[0] <= _SMALL:
            matrices = np.zeros((values.shape[1], *shape))
            matrices[:, self.rows, columns] = values.T
            return list(matrices)
        return [sparse.csr_array((data, columns, self.entries.indptr), shape) for data in values.T.copy()]


@lru_cache(maxsize=8)
def _pattern(grid: Grid, fields: int, reach: int) -> _Pattern:
    near = sparse.linalg.matrix_power(grid.stiffness != 0, reach)
    node_colors = _greedy_colors(sparse.csr_array(near @ near))
    colors = (node_colors * fields + np.arange(fields)[:, None]).ravel()
    entries = sparse.csr_array(sparse.kron(np.ones((fields, fields)), near, format="csr"))
    rows = entries.tocoo().row
    test = np.random.default_rng(0).uniform(1, 2, len(colors))
    seeds = np.vstack([colors == np.arange(colors.max() + 1)[:, None], test])
    spread = sparse.csr_array((test[rows], (entries.indices, np.arange(len(rows)))))
    return _Pattern(entries, rows, colors[rows], torch.from_numpy(seeds), spread)


def _greedy_colors(conflicts: sparse.csr_array) -> Indices:
    colors = [-1] * conflicts.shape[0]
    for node, others in enumerate(conflicts.tolil().rows):
        taken = {colors[other] for other in others}
        colors[node] = next(color for color in range(len(others) + 1) if color not in taken)
    return np.array(colors)
