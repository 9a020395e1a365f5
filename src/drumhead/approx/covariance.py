"""The leading eigenpairs of covariance operators, without a dense matrix of many nodes."""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.linalg
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, eigsh
from scipy.spatial import KDTree

from drumhead.approx.arguments import require_at_least
from drumhead.geometry.curve import Floats

DENSE_NODES = 600  # up to here LAPACK is quicker than Lanczos
SPARE_MODES = (
    10  # Lanczos finds the second copy of a repeated value late, so it looks past the last one wanted
)
NEGLIGIBLE = 1e-14  # correlation
REACH = np.sqrt(-2 * np.log(NEGLIGIBLE))  # in length scales
SPARSE_NEIGHBORS = 500  # within reach of a node, on average


def squared_exponential(points: Floats) -> Callable[[Floats], Floats]:
    """Multiplication of (n, k) columns by exp(-|x - y|^2 / 2), for (n, d) points in length scales.

    A short-range kernel is sparse. Any other is the elementwise product of two kernels of low rank, one in
    the first coordinate and one in the rest. Factoring it whole would need the product of those ranks.
    """
    tree = KDTree(points)
    if tree.count_neighbors(tree, REACH) <= SPARSE_NEIGHBORS * len(points):
        pairs = tree.sparse_distance_matrix(tree, REACH, output_type="ndarray")
        return sparse.csr_array((np.exp(-(pairs["v"] ** 2) / 2), (pairs["i"], pairs["j"]))).dot
    first, rest = _pivoted_cholesky(points[:, :1]), _pivoted_cholesky(points[:, 1:])

    def multiply(columns: Floats) -> Floats:
        products = [np.einsum("rn,rn->n", ((rest * v) @ first.T) @ first, rest) for v in columns.T]
        return np.stack(products, axis=1)

    return multiply


def weighted_modes(multiply: Callable[[Floats], Floats], masses: Floats, count: int) -> tuple[Floats, Floats]:
    """The largest eigenpairs of C diag(masses), given multiplication by C, with (*shape, count) modes."""
    size, roots = masses.size, np.sqrt(masses / masses.sum()).reshape(-1, 1)

    def symmetric(columns: Floats) -> Floats:
        return roots * multiply(roots * columns.reshape(size, -1))

    operator = LinearOperator((size, size), matvec=symmetric, matmat=symmetric, dtype=float)
    values, vectors = leading_modes(operator, None, count)
    return values * masses.sum(), vectors.reshape(*masses.shape, count) / np.sqrt(masses)[..., None]


def leading_modes(operator: Any, mass: Any, count: int) -> tuple[Floats, Floats]:
    """The largest values of operator v = value mass v, descending, and their (n, count) modes."""
    size = operator.shape[0]
    require_at_least(1, n_modes=count)
    if count > size:
        raise ValueError(f"n_modes is {count}, but there are only {size} nodes")
    probe = np.random.default_rng(0).standard_normal(size)
    if size <= max(DENSE_NODES, 4 * count):
        identity = np.eye(size)
        matrices = operator @ identity, None if mass is None else mass @ identity
        values, vectors = scipy.linalg.eigh(*matrices, subset_by_index=(size - count, size - 1))
    else:
        values, vectors = eigsh(operator, count + SPARE_MODES, mass, which="LA", v0=probe, tol=1e-12)
    values, vectors = values[::-1][:count], vectors[:, ::-1][:, :count]
    if values[-1] < -1e-6 * abs(values[0]):
        raise ValueError(f"the covariance has the negative eigenvalue {values[-1]:.3g}")
    return values.clip(0), vectors * np.copysign(1, probe @ vectors)


def _pivoted_cholesky(points: Floats) -> Floats:
    """(rank, n) rows F with F.T @ F equal to the kernel of these points, up to a negligible remainder."""
    remainder = np.ones(len(points))
    rows, rank = np.empty((16, len(points))), 0
    while remainder[pivot := remainder.argmax()] > NEGLIGIBLE * (1 + rank):
        if rank == len(rows):
            rows = np.concatenate([rows, np.empty_like(rows)])
        kernel = np.exp(-((points - points[pivot]) ** 2).sum(axis=1) / 2)
        rows[rank] = (kernel - rows[:rank, pivot] @ rows[:rank]) / np.sqrt(remainder[pivot])
        remainder -= rows[rank] ** 2
        rank += 1
    return rows[:rank]
