"""Pairing triangles with the points near them, in time linear in both.

The points are sorted into a grid row by row, so those that a triangle covers in one row are one run.
"""

from collections.abc import Iterator

import numpy as np

from drumhead.geometry.curve import Floats, Indices, Mask

_BATCH = 6000  # pairs, so that the work on them stays in the cache
_ROW = 256  # cells; keys then fit 16 bits, which NumPy sorts by radix


def points_near(
    triangles: Floats, x: Floats, y: Floats, *, kinds: Mask
) -> Iterator[tuple[Indices, Indices, Indices]]:
    """Batches of runs, each of one kind: the runs' triangles, ascending; their lengths; their points."""
    cells = int(np.clip(np.sqrt(len(x)), 1, _ROW - 2))  # between two margins, for points outside
    low = np.maximum(triangles.min(axis=(0, 1)), [x.min(), y.min()])
    high = np.minimum(triangles.max(axis=(0, 1)), [x.max(), y.max()])
    spacing = np.maximum(high - low, 1e-12) / cells

    def cell(coordinates: Floats, axis: int, dtype: type = np.intp) -> Indices:
        places = coordinates - (low[axis] - spacing[axis])
        places /= spacing[axis]
        return places.clip(0, cells + 1, out=places).astype(dtype)

    keys = cell(y, 1, np.uint16) * _ROW + cell(x, 0, np.uint16)
    order = np.argsort(keys, kind="stable")
    firsts = np.append(0, np.cumsum(np.bincount(keys, minlength=_ROW * (cells + 2))))

    bottoms, tops = cell(triangles[..., 1].min(axis=1), 1), cell(triangles[..., 1].max(axis=1), 1)
    owners, rows = np.arange(len(triangles)).repeat(tops - bottoms + 1), _ranges(bottoms, tops - bottoms + 1)
    strips = low[1] + (rows + np.array([[-1.01], [0.01]])) * spacing[1]
    strips[0, rows == 0], strips[1, rows == cells + 1] = -np.inf, np.inf
    left, right = _extents(triangles[owners], strips)
    starts = firsts[_ROW * rows + cell(left, 0)]
    counts = firsts[_ROW * rows + cell(right, 0) + 1] - starts

    for kind in (False, True):
        if len(runs := np.flatnonzero((kinds[owners] == kind) & (counts > 0))):
            for batch in np.split(runs, np.flatnonzero(np.diff(np.cumsum(counts[runs]) // _BATCH)) + 1):
                yield owners[batch], counts[batch], order[_ranges(starts[batch], counts[batch])]


def _extents(triangles: Floats, strips: Floats) -> tuple[Floats, Floats]:
    """The least and greatest x of each triangle between two heights."""
    (ax, ay), (bx, by) = triangles.T, triangles[:, [1, 2, 0]].T
    with np.errstate(divide="ignore", invalid="ignore"):
        shares = np.nan_to_num((strips[:, None] - ay) / (by - ay))
    crossings = ax + shares.clip(0, 1) * (bx - ax)
    missed = (shares.max(axis=0) < 0) | (shares.min(axis=0) > 1)
    return np.where(missed, np.inf, crossings).min(axis=(0, 1)), np.where(missed, -np.inf, crossings).max(
        axis=(0, 1)
    )


def _ranges(starts: Indices, counts: Indices) -> Indices:
    """The concatenation of arange(start, start + count)."""
    return np.arange(counts.sum()) + np.repeat(starts - np.cumsum(counts) + counts, counts)
