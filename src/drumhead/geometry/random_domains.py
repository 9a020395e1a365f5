"""The paper's random polygons and Bezier domains (section 2.1)."""

import numpy as np

from drumhead.geometry.curve import Curve, Floats
from drumhead.geometry.domain import Domain, ShapeError

POINTS = (4, 8)  # fewest and most
SEPARATION = 0.7  # the paper's c, times the number of points
HANDLES = (0.2, 0.5)  # the range of the paper's r, as a share of each edge
SMALLEST_AREA = 0.07  # in squared diameters; it sets the spread of the first eigenvalue


def random_domain(index: int, *, seed: int = 0) -> Domain:
    """Sample `index` of the family: a polygon if it is even, a Bezier domain if it is odd.

    Each sample has its own random stream, so it is the same in whatever order or process it is drawn.
    """
    rng = np.random.default_rng([seed, index])
    count = int(rng.integers(*POINTS, endpoint=True))
    while True:
        points = scattered_points(rng, count)
        if index % 2:
            ring, kind = smooth_ring(points, rng.uniform(*HANDLES)), "bezier"
        else:
            ring, kind = Curve.polyline([*points, points[0]]), "polygon"
        if ring.signed_area < SMALLEST_AREA * _distances(points).max() ** 2:
            continue
        try:
            return Domain(ring, name=f"{kind} {index}")
        except ShapeError:  # the outline crosses itself
            continue


def scattered_points(rng: np.random.Generator, count: int) -> Floats:
    """Well separated points of a unit square, centered and ordered by their angle."""
    while True:
        points = rng.random((count, 2))
        if (_distances(points) + np.eye(count)).min() >= SEPARATION / count:
            points -= points.mean(axis=0)
            return points[np.argsort(np.arctan2(points[:, 1], points[:, 0]))]


def smooth_ring(points: Floats, handle: float) -> Curve:
    """Cubics through the points, with a common tangent at each (equations 3 to 5, epsilon = 0).

    As printed, equation 4 gives both ends of a segment the same tangent, which leaves corners.
    """
    ends = np.roll(points, -1, axis=0)
    lengths = np.linalg.norm(ends - points, axis=1, keepdims=True)
    directions = (ends - points) / lengths
    tangents = directions + np.roll(directions, 1, axis=0)
    tangents /= np.linalg.norm(tangents, axis=1, keepdims=True)
    leaving, arriving = handle * lengths * tangents, handle * lengths * np.roll(tangents, -1, axis=0)
    return Curve.bezier(np.stack([points, points + leaving, ends - arriving, ends], axis=1))


def _distances(points: Floats) -> Floats:
    return np.linalg.norm(points[:, None] - points, axis=2)
