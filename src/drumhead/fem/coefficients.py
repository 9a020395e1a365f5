"""The functions a, V and rho of -div(a grad u) + V u = lambda rho u."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from drumhead.fem.assembly import Samples
from drumhead.fem.callables import at_points
from drumhead.geometry.curve import Floats

Coefficient: TypeAlias = float | Callable[[Floats, Floats], ArrayLike]


@dataclass(frozen=True)
class Coefficients:
    a: Coefficient = 1.0
    V: Coefficient = 0.0
    rho: Coefficient = 1.0

    @property
    def plain(self) -> bool:
        return all(
            np.isscalar(given) and given == plain
            for given, plain in ((self.a, 1), (self.V, 0), (self.rho, 1))
        )

    @property
    def vary(self) -> bool:
        return any(map(callable, (self.a, self.V, self.rho)))

    def sample(self, points: Floats, scale: float) -> Samples:
        """The values at the caller's (..., 2) points, for a mesh that is `scale` times smaller."""
        return Samples(
            _sample("a", self.a, points, positive=True),
            _sample("V", self.V, points, positive=False) * scale**2,
            _sample("rho", self.rho, points, positive=True),
        )


def _sample(name: str, coefficient: Coefficient, points: Floats, *, positive: bool) -> Floats:
    x, y = points.reshape(-1, 2).T
    values = (
        at_points(coefficient, points.reshape(-1, 2)) if callable(coefficient) else np.asarray(coefficient)
    )
    if values.dtype.kind not in "biuf" or values.shape not in ((), x.shape):
        raise ValueError(
            f"{name} must be a real number, or a function of (x, y) that returns one for each point"
        )
    values = np.broadcast_to(values.astype(float), x.shape)
    valid = np.isfinite(values) & ((values > 0) | (not positive))
    if not valid.all():
        worst = np.argmin(valid)
        demand = "positive and finite" if positive else "finite"
        raise ValueError(f"{name} must be {demand}, but is {values[worst]:g} at ({x[worst]:g}, {y[worst]:g})")
    return values.reshape(points.shape[:-1])
