"""The constraint on a shape's size. Scaling meets it exactly, so the search itself is unconstrained."""

from dataclasses import dataclass
from numbers import Real
from typing import Literal, Self

import numpy as np

from drumhead.fem.shape_derivative import Complexes, bernstein
from drumhead.geometry import Domain

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(5)
SHARES = bernstein((_NODES + 1) / 2)  # (nodes, 4) of each control point, at the nodes of a segment
RATES = bernstein((_NODES + 1) / 2 + 1e-30j).imag / 1e-30 * _WEIGHTS[:, None] / 2  # in the steps along it
_AMOUNTS = (1e-30, 1e30)


@dataclass(frozen=True)
class Size:
    measure: Literal["area", "perimeter"] = "area"
    amount: float = 1.0

    def __post_init__(self) -> None:
        if not isinstance(self.amount, Real) or not _AMOUNTS[0] <= self.amount <= _AMOUNTS[1]:
            low, high = _AMOUNTS
            raise ValueError(f"the {self.measure} must lie between {low:g} and {high:g}, not {self.amount!r}")

    @classmethod
    def chosen(cls, area: float | None, start: Domain | None) -> Self:
        """The area asked for, or else the start's, or else 1."""
        return cls("area", area if area is not None else start.area if start else 1.0)

    def stretch(self, domain: Domain) -> float:
        """The factor on lengths that gives the domain this size."""
        return (
            (self.amount / domain.area) ** 0.5 if self.measure == "area" else self.amount / domain.perimeter
        )

    def gain(self, controls: Complexes) -> tuple[float, Complexes]:
        """What scaling to this size multiplies eigenvalues by, and the gradient of its logarithm.

        The controls and the gradient are (segments, 4).
        """
        steps = controls @ RATES.T
        if self.measure == "area":
            area = ((controls @ SHARES.T).conj() * steps).imag.sum() / 2
            return area / self.amount, -1j * steps @ SHARES / area
        perimeter = np.abs(steps).sum()
        return (perimeter / self.amount) ** 2, 2 * (steps / np.abs(steps)) @ RATES / perimeter
