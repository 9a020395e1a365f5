"""The result of both `solve` and `predict`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from drumhead.geometry import Domain
from drumhead.geometry.curve import Floats


@dataclass(frozen=True, eq=False)
class Spectrum:
    """The lowest k eigenpairs of a domain, in the caller's coordinates and units."""

    domain: Domain
    values: Floats  # (k,) ascending, with multiplicity
    errors: Floats  # (k,) estimated relative error of each value
    method: Literal["fem", "surrogate"]
    modes: Callable[[Floats], Floats]  # picklable; `evaluate` without its checks

    def evaluate(self, points: ArrayLike) -> Floats:
        """The modes at (..., 2) points, as (k, ...): unit L2 norm, fixed signs, zero outside the domain."""
        points = np.asarray(points, dtype=float)
        if points.shape[-1:] != (2,):
            raise ValueError(f"points must have x and y along their last axis, but have shape {points.shape}")
        if not np.isfinite(points).all():
            raise ValueError("points must be finite")
        return self.modes(points.reshape(-1, 2)).reshape(len(self.values), *points.shape[:-1])
