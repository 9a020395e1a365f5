"""A boundary as straight edges, and their pieces within the cells of a grid."""

from collections.abc import Sequence

import numpy as np
import shapely

from drumhead.geometry.curve import Floats, Indices
from drumhead.geometry.domain import Domain


def edges_of(domain: Domain) -> tuple[Floats, Floats]:
    """The (n, 2) starts and ends of the flattened boundary's edges, with the region on their left."""
    return edges_of_all([domain])[:2]


def edges_of_all(domains: Sequence[Domain]) -> tuple[Floats, Floats, Indices, Indices]:
    """`edges_of` each domain, laid end to end; then the ring of each edge, and the domain of each ring."""
    geometries = shapely.orient_polygons([domain.geometry for domain in domains])
    parts, owners = shapely.get_parts(geometries, return_index=True)
    rings, part = shapely.get_rings(parts, return_index=True)
    points, ring = shapely.get_coordinates(rings, return_index=True)
    first = np.flatnonzero(ring[1:] == ring[:-1])
    return points.take(first, axis=0), points.take(first + 1, axis=0), ring[first], owners[part]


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
