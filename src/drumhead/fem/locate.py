"""Finding the element and the reference coordinates of many points at once."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from drumhead.fem import basis, piecewise
from drumhead.fem.mesh import MAP_ORDER, Mesh, map_functions
from drumhead.geometry.curve import Floats, Indices

_SLACK = 1e-7  # in reference coordinates: a point on the boundary is inside
_NEWTON_STEPS = 12
_CORNERS = np.array([[0.0, 0], [1, 0], [0, 1]])
_RIM = np.linspace(_CORNERS, np.roll(_CORNERS, 1, axis=0), 12, endpoint=False).reshape(-1, 2)


def locate(mesh: Mesh, points: Floats) -> Iterator[tuple[Indices, Indices, Floats]]:
    """Batches of the (n, 2) points that lie in the mesh: their indices, ascending elements, (2, m) coordinates.

    A point on an edge appears once for each element that has it.
    """
    curved, coefficients = mesh.bulges
    to_reference = np.linalg.inv(mesh.frames)
    bending = to_reference[curved].mT @ coefficients
    # A curved element lies within its triangle once the sides are moved out by these barycentric margins.
    margins = np.full((len(mesh.triangles), 3), _SLACK)
    if len(curved):
        rim = _RIM + (bending @ _rim_functions()).mT
        margins[curved] -= (
            1.1
            * np.minimum(
                basis.vertex_functions(rim.reshape(-1, 2)).reshape(3, len(curved), -1).min(axis=2), 0
            ).T
        )
        degree = int(np.flatnonzero(np.abs(bending).max(axis=(0, 1)) > 1e-10).max(initial=0)) // 3 + 2
        terms = np.zeros((len(mesh.triangles), 6, (degree + 1) * (degree + 2) // 2))
        terms[curved] = (bending[:, None] @ _map_terms(degree)).reshape(len(curved), 6, -1)
    corners = mesh.points[mesh.ascending]
    hulls = corners * (1 + margins.sum(axis=1))[:, None, None] - margins[:, None] @ corners
    affine = np.concatenate([to_reference.mT, -(corners[:, :1] @ to_reference).mT], axis=2)

    x, y = np.ascontiguousarray(points.T)
    is_curved = np.zeros(len(mesh.triangles), dtype=bool)
    is_curved[curved] = True
    for elements, counts, indices in _candidates(hulls, x, y, is_curved):
        (xx, xy, x0), (yx, yy, y0) = affine[elements].transpose(1, 2, 0).repeat(counts, axis=2)
        px, py, elements = x[indices], y[indices], elements.repeat(counts)
        reference = np.array([xx * px + xy * py + x0, yx * px + yy * py + y0])
        if is_curved[elements[0]]:
            reference = _unbend(terms, degree, elements, reference)
        inside = np.flatnonzero(
            np.minimum(np.minimum(*reference), 1 - reference[0] - reference[1]) >= -_SLACK
        )
        if len(inside):
            yield indices[inside], elements[inside], reference.take(inside, axis=1)


def _candidates(
    hulls: Floats, x: Floats, y: Floats, kinds: np.ndarray
) -> Iterator[tuple[Indices, Indices, Indices]]:
    """Batches of runs of points near each triangle, of one kind: the runs' triangles and lengths, and the points.

    The points are sorted into a grid, row by row, so those that a triangle covers in one row are adjacent.
    """
    cells = int(np.clip(np.sqrt(len(x)), 1, 254))  # keys then fit 16 bits, which NumPy sorts in linear time
    low = np.maximum(hulls.min(axis=(0, 1)), [x.min(), y.min()])
    high = np.minimum(hulls.max(axis=(0, 1)), [x.max(), y.max()])
    density = cells / np.maximum(high - low, 1e-12)

    def cell(coordinates: Floats, axis: int) -> np.ndarray:
        return np.clip((coordinates - low[axis]) * density[axis] + 1, 0, cells + 1).astype(np.uint16)

    keys = cell(y, 1) * np.uint16(256) + cell(x, 0)
    order = np.argsort(keys, kind="stable")
    firsts = np.append(0, np.cumsum(np.bincount(keys, minlength=256 * (cells + 2))))

    first_rows, last_rows = (
        cell(side, 1).astype(np.intp) for side in (hulls[..., 1].min(axis=1), hulls[..., 1].max(axis=1))
    )
    elements = np.repeat(np.arange(len(hulls)), last_rows - first_rows + 1)
    rows = _ranges(first_rows, last_rows - first_rows + 1)
    strips = low[1] + (rows + np.array([[-1.001], [0.001]])) / density[1]
    strips[0, rows == 0], strips[1, rows == cells + 1] = -np.inf, np.inf
    (ax, ay), (bx, by) = hulls[elements].T, hulls[elements][:, [1, 2, 0]].T
    with np.errstate(divide="ignore", invalid="ignore"):
        shares = np.nan_to_num((strips[:, None] - ay) / (by - ay))
    crossings = ax + np.clip(shares, 0, 1) * (bx - ax)
    crossings[:, (shares.max(axis=0) < 0) | (shares.min(axis=0) > 1)] = np.nan
    left, right = np.fmin.reduce(crossings, axis=(0, 1)), np.fmax.reduce(crossings, axis=(0, 1))
    starts = firsts[256 * rows + cell(left, 0)]
    counts = firsts[256 * rows + cell(right, 0) + 1] - starts

    for kind in (False, True):
        runs = np.flatnonzero((kinds[elements] == kind) & (counts > 0))
        batches = np.cumsum(counts[runs]) // piecewise.CHUNK
        for batch in np.split(runs, np.flatnonzero(np.diff(batches)) + 1) if len(runs) else ():
            yield elements[batch], counts[batch], order[_ranges(starts[batch], counts[batch])]


def _ranges(starts: Indices, counts: Indices) -> Indices:
    """The concatenation of arange(start, start + count)."""
    return np.arange(counts.sum()) + np.repeat(starts - np.cumsum(counts) + counts, counts)


def _unbend(terms: Floats, degree: int, elements: Indices, straight: Floats) -> Floats:
    """Solve r + bending(r) = straight by Newton's method; points that have no solution go far outside."""
    result = np.full(straight.shape, -1.0)
    reference, waiting = straight.copy(), np.arange(len(elements))
    for _ in range(_NEWTON_STEPS):
        bx, by, xx, yx, xy, yy = piecewise.evaluate(terms, degree, elements, reference)
        dx, dy = reference[0] + bx - straight[0], reference[1] + by - straight[1]
        xx += 1
        yy += 1
        step = np.array([yy * dx - xy * dy, xx * dy - yx * dx]) / np.maximum(xx * yy - xy * yx, 1e-9)
        reference -= step
        size = np.abs(step).max(axis=0)
        # Convergence is quadratic, so the step after one this small would be below the slack.
        settled = size < 1e-4
        if settled.any():
            result[:, waiting[settled]] = reference[:, settled]
        depth = np.minimum(np.minimum(*reference), 1 - reference[0] - reference[1])
        keep = np.flatnonzero(~settled & (depth > -2 * size))
        if not len(keep):
            break
        reference, straight = np.clip(reference.take(keep, axis=1), -0.1, 1.1), straight.take(keep, axis=1)
        waiting, elements = waiting[keep], elements[keep]
    return result


@cache
def _rim_functions() -> Floats:
    return map_functions(_RIM)


@cache
def _map_terms(degree: int) -> Floats:
    """(3, functions, monomials): the map's functions up to this degree, and their two derivatives."""
    points, fit = piecewise.monomial_fit(degree)
    terms = np.concatenate([map_functions(points)[None], basis.gradients(map_functions, points)]) @ fit
    terms[:, 3 * (degree - 1) : 3 * (MAP_ORDER - 1)] = 0
    return terms
