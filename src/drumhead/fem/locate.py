"""Finding the element and the reference coordinates of many points at once."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from drumhead.fem import basis, piecewise
from drumhead.fem.mesh import Mesh, map_functions
from drumhead.fem.sweep import points_near
from drumhead.geometry.curve import Floats, Indices

_SLACK = 1e-7  # in reference coordinates: a point on the boundary is inside
_NEWTON_STEPS = 12
_CORNERS = np.array([[0.0, 0], [1, 0], [0, 1]])
_RIM = np.linspace(_CORNERS, np.roll(_CORNERS, 1, axis=0), 12, endpoint=False).reshape(-1, 2)


def locate(mesh: Mesh, points: Floats) -> Iterator[tuple[Indices, Indices, Floats]]:
    """Batches of the (n, 2) points that lie in the mesh: indices, ascending elements, (2, m) coordinates.

    A point on an edge appears once for each element that has it.
    """
    curved, coefficients = mesh.bulges
    corners, to_reference = mesh.points[mesh.ascending], np.linalg.inv(mesh.frames)
    affine = np.concatenate([to_reference.mT, -(corners[:, :1] @ to_reference).mT], axis=2)
    bending = to_reference[curved].mT @ coefficients
    degree, terms = _bending_terms(bending)
    rows = np.full(len(corners), -1)
    rows[curved] = np.arange(len(curved))

    # A curved element lies within its triangle once the sides are moved out by these barycentric margins.
    margins = np.full((len(corners), 3), _SLACK)
    rim = (_RIM + (bending @ _rim_functions()).mT).reshape(-1, 2)
    margins[curved] -= 1.1 * basis.vertex_functions(rim).reshape(3, -1, len(_RIM)).min(axis=2, initial=0).T
    hulls = corners * (1 + margins.sum(axis=1))[:, None, None] - margins[:, None] @ corners

    x, y = np.ascontiguousarray(points.T)
    for elements, counts, indices in points_near(hulls, x, y, kinds=rows >= 0):
        (xx, xy, x0), (yx, yy, y0) = affine[elements].transpose(1, 2, 0).repeat(counts, axis=2)
        px, py, elements = x[indices], y[indices], elements.repeat(counts)
        reference = np.array([xx * px + xy * py + x0, yx * px + yy * py + y0])
        if rows[elements[0]] >= 0:
            reference = _unbend(terms, degree, rows[elements], reference)
        if len(inside := np.flatnonzero(_depth(reference) >= -_SLACK)):
            yield indices[inside], elements[inside], reference.take(inside, axis=1)


def _depth(reference: Floats) -> Floats:
    """The least barycentric coordinate of (2, n) points: negative outside the triangle."""
    return np.minimum(np.minimum(*reference), 1 - reference[0] - reference[1])


def _bending_terms(bending: Floats) -> tuple[int, Floats]:
    """The degree that matters, and (curved, 6, monomials) terms of the bending and its two derivatives."""
    degree = int(np.flatnonzero((np.abs(bending) > _SLACK / 10).any(axis=(0, 1))).max(initial=0)) // 3 + 2
    functions = _map_terms(degree)
    terms = bending[:, None, :, : functions.shape[1]] @ functions
    return degree, terms.reshape(len(bending), 6, functions.shape[2])


def _unbend(terms: Floats, degree: int, elements: Indices, straight: Floats) -> Floats:
    """Solve r + bending(r) = straight by Newton's method. Points with no solution end up outside."""
    result, reference, waiting = np.empty(straight.shape), straight.copy(), np.arange(len(elements))
    for _ in range(_NEWTON_STEPS):
        bx, by, xx, yx, xy, yy = piecewise.evaluate(terms, degree, elements, reference, order="C")
        dx, dy = reference[0] + bx - straight[0], reference[1] + by - straight[1]
        xx += 1
        yy += 1
        step = np.array([yy * dx - xy * dy, xx * dy - yx * dx]) / np.maximum(xx * yy - xy * yx, 1e-9)
        reference -= step
        result[0][waiting], result[1][waiting] = reference
        # Convergence is quadratic, so the step after one of 3e-4 would be within the slack.
        size = np.maximum(*np.abs(step))
        keep = np.flatnonzero((size > 3e-4) & (_depth(reference) > -2 * size))
        if not len(keep):
            return result
        reference, straight = reference.take(keep, axis=1).clip(-0.1, 1.1), straight.take(keep, axis=1)
        waiting, elements = waiting[keep], elements[keep]
    result[:, waiting] = -1
    return result


@cache
def _rim_functions() -> Floats:
    return map_functions(_RIM)


@cache
def _map_terms(degree: int) -> Floats:
    """(3, functions, monomials): the map's functions up to this degree, and their two derivatives."""
    points, fit = piecewise.monomial_fit(degree)
    values = np.concatenate([map_functions(points)[None], basis.gradients(map_functions, points)])
    return values[:, : 3 * (degree - 1)] @ fit
