"""The lowest eigenpairs of a pencil by shift-invert block Lanczos, with proof that none is missing."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from drumhead.fem.errors import SolveError
from drumhead.fem.pencil import Pencil
from drumhead.fem.skeleton import Operator
from drumhead.geometry.curve import Floats

SPARES = 2  # pairs past the last one wanted: its neighbors, which an error estimate needs
_RESTARTS = 12


@dataclass(frozen=True, eq=False)
class Eigenpairs:
    """The pairs wanted, then `SPARES` more that need not have converged."""

    values: Floats  # ascending
    vectors: Floats  # (unknowns, pairs), orthonormal in the mass
    errors: Floats  # what stopping the iteration leaves in each value, absolute


def lowest_eigenpairs(pencil: Pencil, count: int, *, tol: float, floor: float = 0.0) -> Eigenpairs:
    """The `count` lowest pairs to a relative `tol`; `floor` is any number below the spectrum."""
    random = np.random.default_rng(0)
    shift, width = floor, min(max(4, count // 8), count + SPARES)
    for _ in range(_RESTARTS):
        inverse = pencil.inverse(shift)
        start = random.random((pencil.space.size, width)) - 0.5
        pairs, converged = _iterate(pencil, inverse, shift, start, count, tol)
        lowest, highest = pairs.values[0], pairs.values[count - 1]
        if converged:
            # Ritz values are upper bounds, so a count just under the last one settles all of them.
            bar = highest - 4 * tol * _magnitude(highest, shift)
            missing = pencil.count_below(bar) - np.count_nonzero(pairs.values < bar)
            if missing == 0:
                return pairs
            # A block finds no more copies of a repeated value than it has columns.
            width, tol = min(max(2 * width, width + missing), count + SPARES), tol / 2
        shift = _closer_shift(pencil, shift, lowest, highest)
    raise SolveError(f"the eigensolver could not confirm the lowest {count} values; raise tol or lower k")


def _magnitude(values: Floats | float, shift: float) -> Floats:
    """What errors are relative to: the value, unless it is a zero."""
    return np.maximum(np.abs(values), 1e-3 * (values - shift))


def _closer_shift(pencil: Pencil, shift: float, lowest: float, highest: float) -> float:
    """A shift just below the spectrum spreads out the crowded values of thin shapes and deep wells."""
    margin = max((highest - lowest) / 4, (lowest - shift) / 1000)
    while lowest - margin > shift:
        if pencil.count_below(lowest - margin) == 0:
            return lowest - margin
        margin *= 4
    return shift


def _iterate(
    pencil: Pencil, inverse: Operator, shift: float, start: Floats, count: int, tol: float
) -> tuple[Eigenpairs, bool]:
    """Grow a Krylov space of (K - shift M)^-1 M from the columns of `start`; say if the pairs converged."""
    size, width = start.shape
    capacity = min(4 * count + 60 + 12 * width, size - width) // width * width
    basis, weighted = np.empty((2, capacity + width, size))  # the vectors as rows, and M times them
    projection = np.zeros((capacity + width, capacity))
    _append(pencil, inverse(pencil.times_mass(start)), basis, weighted, 0)
    next_check = int(2.2 * count + 4 * width)
    for used in range(width, capacity + 1, width):
        block = inverse(np.ascontiguousarray(weighted[used - width : used].T))
        projection[: used + width, used - width : used] = _append(pencil, block, basis, weighted, used)
        if used < min(next_check, capacity):
            continue
        inverted, ritz = np.linalg.eigh(projection[:used, :used], UPLO="U")
        inverted, ritz = inverted[::-1], ritz[:, : -count - SPARES - 1 : -1]
        residuals = projection[used : used + width, used - width : used] @ ritz[-width:]
        norms, wanted = np.linalg.norm(residuals, axis=0), inverted[: count + SPARES]
        gaps = wanted - inverted[min(count + SPARES + width, used - 1)]
        errors = norms**2 / np.maximum(gaps, norms + 1e-300) / wanted**2
        values = shift + 1 / wanted
        excess = (errors / _magnitude(values, shift))[:count].max() / tol
        if excess <= 1:
            break
        next_check = used + max(width * np.log10(excess) / 1.5, used / 16)
    # The residual term amounts to one more application of the operator. That clears the vectors of noise in
    # tiny elements, which the mass hardly sees but the error estimate would.
    vectors = basis[: used + width].T @ np.concatenate([ritz, residuals / wanted])
    return Eigenpairs(values, vectors / np.hypot(1, norms / wanted), errors), bool(excess <= 1)


def _append(pencil: Pencil, block: Floats, basis: Floats, weighted: Floats, used: int) -> Floats:
    """Orthonormalize the block against the first rows of the basis, add it, and return its coordinates."""
    width = block.shape[1]
    coordinates = np.zeros((used + width, width))
    for first in (max(used - 2 * width, 0), 0):  # the three-term recurrence, then what rounding left
        overlap = weighted[first:used] @ block
        block -= basis[first:used].T @ overlap
        coordinates[first:used] += overlap
    loads = pencil.times_mass(block)
    gram = block.T @ loads
    factor, failed = lapack.dpotrf(gram)
    pivots = factor.diagonal()
    if failed or pivots.min() < 1e-4 * pivots.max():
        return _append_columns(pencil, block, basis, weighted, used) + coordinates
    mixing = lapack.dtrtri(factor)[0].T
    np.matmul(mixing, block.T, out=basis[used : used + width])
    np.matmul(mixing, loads.T, out=weighted[used : used + width])
    coordinates[used:] = factor
    return coordinates


def _append_columns(pencil: Pencil, block: Floats, basis: Floats, weighted: Floats, used: int) -> Floats:
    """`_append` for nearly dependent columns, whose Gram matrix has lost its digits."""
    width = block.shape[1]
    coordinates = np.zeros((used + width, width))
    for column in range(width):
        part = _append(pencil, block[:, [column]], basis, weighted, used + column)
        coordinates[: len(part), column] = part[:, 0]
    return coordinates
