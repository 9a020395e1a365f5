"""The matrices that interpolate nodal values linearly at other points."""

import numpy as np
import shapely
from scipy import sparse
from scipy.interpolate import NdBSpline

from drumhead.geometry import Domain
from drumhead.geometry.curve import Floats, Indices, Mask, cross

_SLACK = 1e-4  # of the extent: a sensor on the edge is typed with rounded coordinates


def on_lattice(axes: list[Floats], points: Floats) -> sparse.csr_array:
    low, high = np.array([axis[[0, -1]] for axis in axes]).T
    inside = points.clip(low, high)
    _refuse(points, (abs(points - inside) > _SLACK * (high - low)).any(axis=1))
    hats = NdBSpline.design_matrix(inside, tuple(np.pad(axis, 1, mode="edge") for axis in axes), 1)
    hats.resize(len(points), np.prod([len(axis) for axis in axes]))
    return hats


def on_triangles(domain: Domain, nodes: Floats, triangles: Indices, points: Floats) -> sparse.csr_array:
    """A point between a curved boundary and its chord belongs to the nearest triangle."""
    places = shapely.points(points)
    _refuse(points, ~shapely.dwithin(domain.geometry, places, _SLACK * np.ptp(nodes, axis=0).max()))
    corners = triangles[shapely.STRtree(shapely.polygons(nodes[triangles])).nearest(places)]
    spokes = nodes[corners] - points[:, None]
    areas = cross(np.roll(spokes, -1, axis=1), np.roll(spokes, 1, axis=1))
    shares = areas / areas.sum(axis=1, keepdims=True)
    rows = np.arange(len(points)).repeat(3)
    return sparse.csr_array((shares.ravel(), (rows, corners.ravel())), shape=(len(points), len(nodes)))


def _refuse(points: Floats, outside: Mask) -> None:
    if outside.any():
        raise ValueError(f"the sensor at {points[outside][0].tolist()} lies outside the domain")
