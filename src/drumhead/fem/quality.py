"""Finding unsound elements, and improving a mesh without meshing again."""

from dataclasses import replace

import numpy as np

from drumhead.fem.mesh import Mesh
from drumhead.geometry.curve import Floats, Indices, Mask

_MIN_JACOBIAN = 0.2  # of a curved map, relative to the straight one
_QUARTERS = [point for t in (0.25, 0.5, 0.75) for point in ((t, 0), (0, t), (t, 1 - t))]
_PROBES = np.array([(0, 0), (1, 0), (0, 1), *_QUARTERS])
_SWEEPS = 2


def distorted(mesh: Mesh) -> Indices:
    """The elements whose map folds, or nearly, or cannot follow the curve."""
    curved, coefficients = mesh.bulges
    if not len(curved):
        return curved
    (ax, ay), (bx, by) = mesh.curved_frames(_PROBES).transpose(0, 2, 1, 3)
    jacobians = (ax * by - ay * bx) / mesh.determinants[curved, None]
    sound = jacobians > _MIN_JACOBIAN
    # A cusp makes the Jacobian vanish at its tip however fine the mesh, and harmlessly. Modes die out in a
    # fixed one, so there the sides may even cross a little, as those of drawn cusps do.
    outline, least = mesh.outline, np.full(len(mesh.points), _MIN_JACOBIAN)
    cusps = np.flatnonzero(outline.turns > 5 / 6 * np.pi)
    least[mesh.piece_ends[cusps]] = np.where(
        outline.fixed[cusps] & outline.fixed[outline.successors[cusps]], -0.3, -1e-3
    )
    sound[:, :3] = jacobians[:, :3] > least[mesh.ascending[curved]]
    followed = follows(coefficients.reshape(len(curved), 2, -1, 3).mT)
    return curved[~(sound.all(axis=1) & followed)]


def follows(coefficients: Floats) -> Mask:
    """Whether each map's coefficients, by degree along the last axis, have died out by the last two."""
    return np.abs(coefficients[..., -2:]).max(axis=tuple(range(1, coefficients.ndim))) < 1e-6


def inverted(mesh: Mesh) -> Mask:
    """The triangles that moving a vertex onto the curve has turned over."""
    return _areas(mesh.points.view(complex)[mesh.triangles, 0]) <= 0


def without_flat_ears(mesh: Mesh) -> Mesh:
    """Split in three each triangle with two sides on one smooth curve, where its Jacobian would vanish."""
    if not len(mesh.outline.curved):
        return mesh
    flat = np.zeros(len(mesh.points), dtype=bool)
    flat[mesh.piece_ends] = mesh.outline.turns < np.pi / 6
    flat &= np.bincount(mesh.triangles.ravel()) == 1
    is_ear = flat[mesh.triangles].any(axis=1)
    ears = mesh.triangles[is_ear]
    centers = np.repeat(len(mesh.points) + np.arange(len(ears)), 3)
    thirds = np.stack([ears.ravel(), ears[:, [1, 2, 0]].ravel(), centers], axis=1)
    points = np.concatenate([mesh.points, mesh.points[ears].mean(axis=1)])
    return replace(mesh, points=points, triangles=np.concatenate([mesh.triangles[~is_ear], thirds]))


def smoothed(mesh: Mesh) -> Mesh:
    """Move inner vertices towards their patches' centroids, which spares about one element in seven."""
    points = mesh.points.view(complex)[:, 0]
    corners = points[mesh.triangles]
    before = areas = _areas(corners)
    for _ in range(_SWEEPS):
        moments, weights = np.zeros(len(points), dtype=complex), np.abs(areas)
        np.add.at(moments, mesh.triangles, (weights * corners.sum(axis=1))[:, None])
        moved = moments / np.bincount(mesh.triangles.ravel(), 3 * weights.repeat(3))
        moved[mesh.anchors] = points[mesh.anchors]
        corners = moved[mesh.triangles]
        areas = _areas(corners)
    if (areas <= np.abs(before) / 4).any():
        return mesh
    return replace(mesh, points=moved.view(float).reshape(-1, 2))


def _areas(corners: np.ndarray) -> Floats:
    """Twice the signed areas of triangles with (elements, 3) complex corners."""
    return ((corners[:, 1] - corners[:, 0]).conj() * (corners[:, 2] - corners[:, 0])).imag
