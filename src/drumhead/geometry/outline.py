"""A boundary as straight edges, and their pieces within the cells of a grid."""

import numpy as np
import shapely

from drumhead.geometry.curve import Floats, Indices
from drumhead.geometry.domain import Domain


def edges_of(domain: Domain) -> tuple[Floats, Floats]:
    """The (n, 2) starts and ends of the flattened boundary's edges, with the region on their left."""
    rings = shapely.get_rings(shapely.get_parts(shapely.orient_polygons(domain.geometry)))
    points, ring = shapely.get_coordinates(rings, return_index=True)
    joined = ring[1:] == ring[:-1]
    return points[:-1][joined], points[1:][joined]


def split_at_integers(starts: Floats, ends: Floats) -> tuple[Floats, Floats, Indices]:
    """Cut edges wherever a coordinate is whole: the pieces' starts and ends, and the edge of each."""
    edges = np.arange(len(starts))
    for axis in range(2):
        first, last = starts[:, axis], ends[:, axis]
        low = np.floor(np.minimum(first, last))
        counts = np.maximum(np.ceil(np.maximum(first, last)) - low, 1).astype(np.intp)
        owners = np.repeat(np.arange(len(counts)), counts)
        steps = np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]
        lines = low[owners] + np.where((last > first)[owners], steps, counts[owners] - steps)
        origin, direction = starts[owners], (ends - starts)[owners]
        t = np.divide(lines - origin[:, axis], direction[:, axis], out=np.zeros(len(steps)), where=steps > 0)
        starts = origin + t[:, None] * direction
        ends = np.where((steps + 1 == counts[owners])[:, None], ends[owners], np.roll(starts, -1, axis=0))
        edges = edges[owners]
    return starts, ends, edges
