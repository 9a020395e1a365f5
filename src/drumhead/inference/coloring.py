"""Sparse Jacobians from a few backward passes: rows that share no column are found in the same pass."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TypeAlias

import numpy as np
import torch
from scipy import sparse
from scipy.sparse.csgraph import reverse_cuthill_mckee
from scipy.sparse.linalg import splu
from torch import Tensor

from drumhead.geometry.curve import Floats, Indices
from drumhead.inference.grid import Grid

Matrix: TypeAlias = Floats | sparse.csr_array

MOST_COUPLED = 2_048  # unknowns of an equation in which every node depends on every other
_FARTHEST = 2  # neighbours of neighbours, as in a Laplacian of a Laplacian
SMALL = 100  # unknowns, below which dense linear algebra is the faster


class Coloring:
    """Assumes that nodes depend on their neighbours only, tests that each time, and widens if it fails."""

    def __init__(self, grid: Grid, fields: int) -> None:
        self._grid, self._fields, self._reach = grid, fields, 1

    @property
    def dense(self) -> bool:
        return self._reach > _FARTHEST

    def order(self) -> Indices:
        """The order that keeps factors sparse. Finding it anew would double each factorization's time."""
        return _pattern(self._grid, self._fields, min(self._reach, _FARTHEST)).order

    def jacobians(self, pull: Callable[[Tensor], Tensor]) -> list[Matrix]:
        """`pull` maps (passes, n) cotangents to their (passes, matrices, n) products with the matrices."""
        while not self.dense:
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
    seeds: Tensor  # (colors + 1, n): each color's rows, then a random vector for the test
    sources: Indices  # of each entry, among the flattened products with the seeds
    targets: Indices  # of each entry, in the flattened dense matrix
    test: Floats  # (colors + 1, n): the combination of the products that vanishes if the pattern holds

    def assemble(self, products: Floats) -> list[Matrix]:
        """The matrices, or none if some entry lies outside the pattern."""
        gaps = abs(np.einsum("cn,cmn->mn", self.test, products)).max(axis=1)
        if (gaps > 1e-10 * np.maximum(products.max(axis=(0, 2)), -products.min(axis=(0, 2)))).any():
            return []
        count, size = products.shape[1:]
        values = products.swapaxes(0, 1).reshape(count, -1).take(self.sources, axis=1)
        if size <= SMALL:
            matrices = np.zeros((count, size * size))
            matrices[:, self.targets] = values
            return list(matrices.reshape(count, size, size))
        structure = self.entries.indices, self.entries.indptr
        return [sparse.csr_array((data, *structure), (size, size)) for data in values]

    @cached_property
    def order(self) -> Indices:
        """SuperLU reveals its minimum degree ordering only by factorizing, here a dominant diagonal."""
        size = self.entries.shape[0]
        matrix = sparse.csc_array(self.entries + size * sparse.eye_array(size))
        return np.argsort(splu(matrix, "MMD_AT_PLUS_A", options={"SymmetricMode": True}).perm_c)


@lru_cache(maxsize=8)
def _pattern(grid: Grid, fields: int, reach: int) -> _Pattern:
    near = sparse.linalg.matrix_power(grid.stiffness != 0, reach)
    node_colors = _greedy_colors(sparse.csr_array(near @ near))
    colors = (node_colors * fields + np.arange(fields)[:, None]).ravel()
    entries = sparse.csr_array(sparse.kron(np.ones((fields, fields)), near, format="csr"))
    rows, columns, size = entries.tocoo().row.astype(np.intp), entries.indices, len(colors)
    random = np.random.default_rng(0).uniform(1, 2, size)
    seeds = np.vstack([colors == np.arange(colors.max() + 1)[:, None], random])
    test = np.zeros(seeds.shape)
    test[colors[rows], columns], test[-1] = random[rows], -1
    return _Pattern(
        entries, torch.from_numpy(seeds), colors[rows] * size + columns, rows * size + columns, test
    )


def _greedy_colors(conflicts: sparse.csr_array) -> Indices:
    """Coloring along an advancing front needs a fifth fewer colors than in a mesh's own order."""
    colors, rivals = [-1] * conflicts.shape[0], conflicts.tolil().rows
    for node in reverse_cuthill_mckee(conflicts, symmetric_mode=True)[::-1].tolist():
        taken = {colors[rival] for rival in rivals[node]}
        colors[node] = next(color for color in range(len(taken) + 1) if color not in taken)
    return np.array(colors)
