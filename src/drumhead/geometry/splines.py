"""B-splines as chains of rational cubics."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import BSpline, make_interp_spline

from drumhead.geometry.curve import Curve, Floats, subdivide
from drumhead.geometry.errors import MAX_SEGMENTS, ShapeError, check_limit

_ACCURACY = 1e-9  # of the spline's extent


def loop_through(points: Floats) -> Curve:
    """The periodic cubic spline through (n, 2) points, with its knots spaced as their distances."""
    steps = np.linalg.norm(np.roll(points, -1, axis=0) - points, axis=1)
    distinct = steps > 1e-9 * steps.max()
    points, knots = points[distinct], np.append(0, np.cumsum(steps[distinct]))
    fitted = make_interp_spline(knots, np.concatenate([points, points[:1]]), bc_type="periodic")
    return spline(fitted.t, fitted.c, 1.0, 3)


def spline(knots: ArrayLike, controls: ArrayLike, weights: ArrayLike, degree: int) -> Curve:
    """A NURBS curve with (n, 2) control points: exactly up to degree 3, and very nearly above."""
    knots, controls = np.asarray(knots, dtype=float), np.asarray(controls, dtype=float)
    weights = np.broadcast_to(np.asarray(weights, dtype=float), len(controls))[:, None]
    if not (weights > 0).all():
        raise ShapeError("a spline's weights must be positive")
    origin, extent = controls[0], np.ptp(controls, axis=0).max() or 1.0
    lifted = BSpline(knots, np.hstack([(controls - origin) / extent * weights, weights]), degree)
    breaks = np.unique(knots[degree : len(controls) + 1])
    # Each span as a polynomial in its own parameter from 0 to 1: (spans, degree + 1, 3).
    orders = np.arange(degree + 1)
    powers = np.stack([lifted(breaks[:-1], nu=n) / math.factorial(n) for n in range(degree + 1)], axis=1)
    powers *= (np.diff(breaks)[:, None] ** orders)[..., None]

    # Cubic Hermite interpolation keeps tangents continuous, and errs by h^4 / 384 of the fourth derivative.
    factors = np.array([math.perm(n, 4) for n in range(degree + 1)])
    lags = np.linspace(0, 1, 9)[:, None] ** np.maximum(orders - 4, 0)
    fourth = np.abs((lags * factors) @ powers).max(axis=(1, 2)) / weights.min()
    counts = np.maximum(1, np.ceil((fourth / 384 / _ACCURACY) ** 0.25)).astype(int)
    check_limit(counts.sum(), MAX_SEGMENTS, "segments")
    spans, start = subdivide(counts)
    step = 1 / counts[spans, None, None]
    t = start[:, None, None] + step * [[0], [1]]
    values = t**orders @ powers[spans]
    slopes = (orders[1:] * t ** orders[:-1]) @ powers[spans, 1:] * step / 3
    net = np.stack([values[:, 0], values[:, 0] + slopes[:, 0], values[:, 1] - slopes[:, 1], values[:, 1]], 1)
    points = origin + extent * net[..., :2] / net[..., 2:]
    if degree == 1:
        return Curve.polyline(np.concatenate([points[:, 0], points[-1:, 3]]))
    return Curve.bezier(points, net[..., 2]).straightened()
