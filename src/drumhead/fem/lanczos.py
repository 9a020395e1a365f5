"""The lowest eigenpairs of a pencil by shift-invert block Lanczos, with proof that none is missing."""

from dataclasses import dataclass

import numpy as np

from drumhead.fem.errors import SolveError
from drumhead.fem.krylov import Krylov
from drumhead.fem.pencil import Pencil
from drumhead.geometry.curve import Floats

SPARES = 2  # pairs past the last one wanted: its neighbors, which an error estimate needs
_RESTARTS = 40


@dataclass(frozen=True, eq=False)
class Eigenpairs:
    values: Floats  # ascending
    vectors: Floats  # (unknowns, pairs), orthonormal in the mass
    errors: Floats  # what stopping the iteration leaves in each value, absolute

    def below(self, bar: float) -> "Eigenpairs":
        count = np.searchsorted(self.values, bar)
        return Eigenpairs(self.values[:count], self.vectors[:, :count], self.errors[:count])


def lowest_eigenpairs(pencil: Pencil, count: int, *, tol: float, floor: float = 0.0) -> Eigenpairs:
    """The `count` lowest pairs to a relative `tol`, then `SPARES` more that need not have converged.

    `floor` is any number below the spectrum. One run nearly always does. Where values crowd together, as in
    thin walls, the pairs found so far are locked and the shift moves up to the crowd, which spreads it out.
    """
    random, size = np.random.default_rng(0), pencil.space.size
    if size < 2 * count + 20:
        raise SolveError(
            f"{size} unknowns are too few for {count} values; use a finer mesh or a higher order"
        )
    locked = Eigenpairs(np.zeros(0), np.zeros((size, 0)), np.zeros(0))
    shift, width, blocks = floor, max(8, count // 16), 10
    for _ in range(_RESTARTS):
        wanted = count - len(locked.values)
        start = random.random((size, min(width, wanted + SPARES))) - 0.5
        krylov = Krylov(pencil, shift, start, locked.vectors, capacity=3 * wanted + blocks * width)
        pairs = _iterate(krylov, locked, wanted, tol)
        allowed = _allowance(pairs.values, tol)[:count]
        unsettled = np.flatnonzero(pairs.errors[:count] > allowed)
        highest = pairs.values[count - 1]
        if not len(unsettled):
            # Ritz values are upper bounds, so a count just under the last one settles all of them.
            bar = highest - 4 * allowed[-1]
            missing = pencil.count_below(bar) - len(pairs.below(bar).values)
            if missing == 0:
                return pairs
            width += min(max(width, missing), count)  # a block finds no more copies than it has columns
            tol /= 2
        first = max(unsettled[0] if len(unsettled) else 0, len(locked.values))
        closer = _closer_shift(pencil, pairs, shift, pairs.values[first], highest)
        blocks += 10 * (closer == shift)
        shift, locked = closer, pairs.below(closer)
    raise SolveError(f"the eigensolver could not confirm the lowest {count} values; raise tol or lower k")


def _allowance(values: Floats, tol: float) -> Floats:
    """The absolute error that each value may keep. A zero can be known only relative to the others."""
    return np.maximum(tol * np.abs(values), 1e-12 * np.abs(values).max())


def _closer_shift(pencil: Pencil, pairs: Eigenpairs, shift: float, target: float, highest: float) -> float:
    """A shift a little under the target, below which every value has been found; else the old one."""
    margin = max((highest - target) / 4, (target - shift) / 100)
    while (closer := target - margin) > shift + margin:
        clear = np.abs(pairs.values - closer).min() > margin / 8
        if clear and pencil.count_below(closer) == len(pairs.below(closer).values):
            return closer
        margin *= 2.5
    return shift


def _iterate(krylov: Krylov, locked: Eigenpairs, count: int, tol: float) -> Eigenpairs:
    """The locked pairs and the next ones, once `count` of those have converged or the basis is full."""
    width, next_check = krylov.width, 2.4 * count + 4 * krylov.width
    while True:
        krylov.grow()
        used = krylov.used
        if used < next_check and not krylov.full:
            continue
        inverted, ritz = np.linalg.eigh(krylov.projection[:used, :used], UPLO="U")
        inverted, ritz = inverted[::-1], ritz[:, : -count - SPARES - 1 : -1]
        residuals = krylov.projection[used : used + width, used - width : used] @ ritz[-width:]
        norms, wanted = np.linalg.norm(residuals, axis=0), inverted[: count + SPARES]
        gaps = wanted - inverted[min(count + SPARES + width // 2, used - 1)]
        errors = norms**2 / np.maximum(gaps, norms + 1e-300) / wanted**2
        values = krylov.shift + 1 / wanted
        excess = (errors / _allowance(values, tol))[:count].max()
        if excess <= 1 or krylov.full:
            break
        next_check = used + max(width * np.log10(excess) / 1.5, used / 16)
    # A value far closer to the shift than the others drowns them in its rounding, until it is locked.
    errors += 10 * np.finfo(float).eps * np.abs(inverted).max() / wanted**2
    # The residual term amounts to one more application of the operator. That clears the vectors of noise in
    # tiny elements, which the mass hardly sees but the error estimate would.
    vectors = krylov.combine(np.concatenate([ritz, residuals / wanted]) / np.hypot(1, norms / wanted))
    return Eigenpairs(np.append(locked.values, values), vectors, np.append(locked.errors, errors))
