"""The result of both `solve` and `predict`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from drumhead.geometry import Domain
from drumhead.geometry.curve import Floats
from drumhead.geometry.units import METRES

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Spectrum:
    """The lowest k eigenpairs of a domain, in the caller's coordinates and units."""

    domain: Domain
    values: Floats  # (k,) ascending, with multiplicity
    errors: Floats  # (k,) estimated relative error of each value
    method: Literal["fem", "surrogate", "cnn", "fno"]
    modes: Callable[[Floats], Floats]  # picklable; `evaluate` without its checks

    def evaluate(self, points: ArrayLike) -> Floats:
        """The modes at (..., 2) points, as (k, ...): unit L2 norm, fixed signs, zero outside the domain."""
        points = np.asarray(points, dtype=float)
        if points.shape[-1:] != (2,):
            raise ValueError(f"points must have x and y along their last axis, but have shape {points.shape}")
        if not np.isfinite(points).all():
            raise ValueError("points must be finite")
        return self.modes(points.reshape(-1, 2)).reshape(len(self.values), *points.shape[:-1])

    def frequencies(self, speed: float) -> Floats:
        """The frequencies in Hz, speed * sqrt(value) / (2 pi), of waves that travel at `speed`.

        The speed is in m/s if the domain has physical units, and otherwise in its own lengths a second.
        """
        if not 0 < speed < np.inf:
            raise ValueError(f"the speed must be a positive number, not {speed}")
        if self.values[0] < 0:
            raise ValueError(f"the eigenvalue {self.values[0]:g} is negative, so it has no frequency")
        return speed * np.sqrt(self.values) / (2 * np.pi * METRES.get(self.domain.units or "", 1.0))

    def repeats(self) -> list[range]:
        """The indices of each run of two or more values that are equal within their errors."""
        slack = np.abs(self.values) * (2 * self.errors + 1e-12)
        runs, first = [], 0
        for index in range(1, len(self.values) + 1):
            if (
                index == len(self.values)
                or self.values[index] - self.values[first] > slack[index] + slack[first]
            ):
                runs.append(range(first, index))
                first = index
        return [run for run in runs if len(run) > 1]

    def table(self, *, speed: float | None = None) -> str:
        """The values as text, to about as many digits as are right, with frequencies if `speed` is given."""
        digits = int(np.clip(np.ceil(-np.log10(max(self.errors.max(), 1e-16))) + 1, 5, 13))
        units = self.domain.units
        columns = {
            "k": [str(number) for number in range(1, len(self.values) + 1)],
            f"eigenvalue (1/{units}^2)" if units else "eigenvalue": _aligned(self.values, digits),
        }
        if speed is not None:
            columns["frequency (Hz)"] = _aligned(self.frequencies(speed), digits)
        columns["rel. error"] = [f"{error:.0e}" if error else "0" for error in self.errors]
        cells = [[heading, *entries] for heading, entries in columns.items()]
        widths = [max(map(len, column)) + 2 for column in cells]
        lines = ["".join(map(str.rjust, row, widths)) for row in zip(*cells, strict=True)]
        for run in self.repeats():
            for index in run:
                lines[index + 1] += f"  repeated ({run.start + 1}-{run.stop})"
        return "\n".join(lines)

    def plot(self, **options: Any) -> "Figure":
        """The modes with their nodal lines; see `drumhead.plotting.plot_modes`."""
        from drumhead.plotting import plot_modes

        return plot_modes(self, **options)

    def __repr__(self) -> str:
        name = f" of {self.domain.name!r}" if self.domain.name else ""
        return f"Spectrum{name} by {self.method}: {self.domain.summary()}\n{self.table()}"


def _aligned(numbers: Floats, digits: int) -> list[str]:
    """One format for all, so that decimal points line up and the smallest keeps `digits` digits."""
    sizes = np.abs(numbers[np.isfinite(numbers) & (numbers != 0)])
    smallest, largest = (sizes.min(), sizes.max()) if len(sizes) else (1, 1)
    if smallest < 1e-3 or largest >= 1e7:
        return [f"{number:.{digits - 1}e}" if number else "0" for number in numbers]
    decimals = max(0, digits - 1 - int(np.floor(np.log10(smallest))))
    return [f"{number:.{decimals}f}" for number in numbers]
