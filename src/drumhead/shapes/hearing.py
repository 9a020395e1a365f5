"""A shape that has given eigenvalues."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from drumhead.geometry import Domain, Shape
from drumhead.geometry.curve import Floats
from drumhead.shapes.objective import MAX_K, Objective
from drumhead.shapes.result import Optimum
from drumhead.shapes.search import STARTS_NEAR, Search
from drumhead.shapes.size import Size
from drumhead.shapes.stages import Contest

MATCH = 1e-3  # the misfit up to which a shape counts as having the values
DISC_RATIO = 2.538734  # the greatest lambda2 / lambda1 of any shape (Ashbaugh and Benguria, 1992)
_STARTS, _ROUNDS = 8, 6
_RANGE = (1e-25, 1e25)


def hear(
    values: ArrayLike,
    *,
    frequencies: bool = False,
    area: float | None = None,
    vertices: int | None = None,
    connected: bool = False,
    start: Shape | None = None,
    starts: int | None = None,
    seed: int = 0,
    tol: float = 1e-6,
    surrogate: bool = True,
    progress: bool = False,
) -> Optimum:
    """Find a shape whose lowest Dirichlet eigenvalues are `values`, with repeated ones repeated.

    The result's `value` is the largest relative misfit. Eigenvalues set the shape's size. With `frequencies`,
    the values are frequencies in any unit, of which only the ratios count; the area is then `area`, that of
    `start`, or 1. The other options are those of `optimize`.
    """
    targets, power = _checked(values), 2 if frequencies else 1
    _check_possible((targets / targets[0]) ** power)
    if area is not None and not frequencies:
        raise ValueError("eigenvalues set the area themselves; it can be chosen only for frequencies")
    start = None if start is None else Domain.of(start)
    misfit = _Misfit(np.log(targets), power)
    objective = Objective(misfit, len(targets), goal=MATCH / 2, broadcasts=True)
    contest = Contest(objective, Size.chosen(area, start), vertices, surrogate, progress)
    starts = (STARTS_NEAR if start else _STARTS) if starts is None else starts
    search = Search(contest, start, starts, seed, tol, connected, _ROUNDS)
    found = search.run() if frequencies else search.run(misfit.stretch)
    value = found.value if frequencies else float(np.abs(found.spectrum.values / targets - 1).max())
    notices = [*found.notices, "other shapes can have the same values: this need not be the only one"]
    if value > MATCH:
        notices.insert(0, f"no shape was found within {MATCH:.1%} of the values; this is the nearest")
    history = (*found.history[:-1], found.history[-1]._replace(value=value))
    return replace(found, value=value, history=history, notices=tuple(notices))


@dataclass(frozen=True, eq=False)
class _Misfit:
    """The largest relative misfit that is left once the shape is scaled to suit the targets best."""

    logarithms: Floats  # of the targets
    power: int  # of a target, to make it an eigenvalue

    def __call__(self, values: Floats) -> Floats:
        return np.tanh(np.ptp(np.log(values.T) / self.power - self.logarithms, axis=-1) / 2)

    def stretch(self, values: Floats) -> float:
        ratios = values / np.exp(self.logarithms)
        return float(np.sqrt((ratios.max() + ratios.min()) / 2))


def _checked(values: ArrayLike) -> Floats:
    try:
        targets = np.squeeze(np.asarray(values, dtype=float))
    except (TypeError, ValueError):
        raise ValueError("the values must be a list of numbers") from None
    if targets.ndim > 1 or not 1 <= targets.size <= MAX_K:
        raise ValueError(f"give one list of 1 to {MAX_K} values, not an array of shape {targets.shape}")
    for number, value in enumerate(targets.flat, start=1):
        if value <= 0:
            raise ValueError(
                f"value {number} is {value:g}, but all values of a clamped membrane are positive"
            )
        if not _RANGE[0] <= value <= _RANGE[1]:
            raise ValueError(f"value {number} is {value:g}, but must lie from {_RANGE[0]:g} to {_RANGE[1]:g}")
    return np.sort(targets, axis=None)


def _check_possible(eigenvalues: Floats) -> None:
    """Refuse what a theorem rules out for every planar shape."""
    if len(eigenvalues) > 1 and (ratio := eigenvalues[1] / eigenvalues[0]) > DISC_RATIO * (1 + MATCH):
        raise ValueError(
            f"no shape has these values: lambda2 / lambda1 is {ratio:.7g}, and none exceeds the disc's "
            f"{DISC_RATIO}, a frequency ratio of {DISC_RATIO**0.5:.4f} (Ashbaugh and Benguria)"
        )
    for count in range(2, len(eigenvalues)):
        # Yang's inequality: the sum of (next - value) (next - 3 value) over the lower values is not positive.
        lower, following = eigenvalues[:count], eigenvalues[count]
        bound = 2 * lower.mean() + np.sqrt(max(4 * lower.mean() ** 2 - 3 * (lower**2).mean(), 0))
        if following > bound * (1 + 10 * MATCH):
            raise ValueError(
                f"no shape has these values: after the first {count}, lambda{count + 1} / lambda1 can be at "
                f"most {bound:.5g} (Yang's inequality), but is {following:.5g}; is a repeated value missing?"
            )
