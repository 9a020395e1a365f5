"""How a faulty shape is reported, and the limits past which one is refused."""

import numpy as np
from numpy.typing import ArrayLike

LARGEST = 1e60  # coordinate; fourth powers of lengths, and of their inverses, must not overflow
MAX_SEGMENTS = 1_000_000
MAX_RINGS = 50_000
MAX_CROSSINGS = 100_000
MAX_PIXELS = 40_000_000
MAX_BYTES = 200_000_000


class ShapeError(ValueError):
    """The input does not describe a valid planar shape."""


def check_limit(count: int, limit: int, things: str) -> None:
    if count > limit:
        raise ShapeError(f"there are more than {limit:,} {things}, which is the limit; simplify the shape")


def place(point: ArrayLike, extent: float) -> str:
    """A point with enough digits to find it on a shape of this extent, however far from the origin."""
    decimals = 5 - int(np.floor(np.log10(extent)))
    x, y = (round(float(value), decimals) + 0.0 for value in np.asarray(point))
    return f"({x:.15g}, {y:.15g})"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
