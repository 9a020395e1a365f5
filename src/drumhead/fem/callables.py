"""Calling the user's functions of position, however they are written."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np
from numpy.typing import ArrayLike, NDArray

from drumhead.geometry.curve import Floats


def at_points(function: Callable[[Floats, Floats], ArrayLike], points: Floats) -> NDArray:
    """function(x, y) for (n, 2) points: at once if it takes arrays, else point by point.

    One number for many points may be a constant, but as well a `norm` or `max` over all of them.
    """
    with suppress(TypeError, ValueError):  # what `math.exp(x)` and `if x < 0` raise on arrays
        answers = np.asarray(function(*points.T.copy()))
        if answers.ndim:
            return answers
    return np.array([function(x, y) for x, y in points.tolist()])
