"""Scaling, main-axis alignment and the flip rule, as one invertible map (section 2.2)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from drumhead.geometry.curve import Floats
from drumhead.geometry.domain import Domain
from drumhead.geometry.outline import edges_of

_TIE = 1e-4  # moments that differ by less are equal: above the error of flattening a curve
_HIGHEST_SYMMETRY = 16
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(_HIGHEST_SYMMETRY // 2 + 1)
_NODES, _WEIGHTS = (_NODES + 1) / 2, _WEIGHTS / 2


@dataclass(frozen=True, eq=False)
class Similarity:
    """x -> matrix @ x + offset, where the matrix is `scale` times a rotation or reflection.

    The image has the eigenvalues `values / scale**2` and, at unit L2 norm, the modes `modes / scale`.
    """

    matrix: Floats
    offset: Floats

    @property
    def scale(self) -> float:
        return float(np.hypot(*self.matrix[0]))

    def __call__(self, points: ArrayLike) -> Floats:
        """The images of (..., 2) points."""
        return np.asarray(points) @ self.matrix.T + self.offset

    def inverse(self) -> Self:
        matrix = self.matrix.T / self.scale**2
        return type(self)(matrix, -matrix @ self.offset)

    def apply(self, domain: Domain) -> Domain:
        return domain.transformed(self.matrix, self.offset)


def scaling(domain: Domain) -> Similarity:
    """The map that centers the bounding box in the unit square and gives its longer side length 1."""
    return _fitted(edges_of(domain)[0], np.eye(2))


def alignment(domain: Domain) -> Similarity:
    """`scaling`, after turning the long axis upright and flipping by the paper's rule.

    Moments are integrals along the boundary, so they do not depend on how it was typed. Congruent
    domains have the same image, also where the paper's rules tie.
    """
    starts, ends = edges_of(domain)
    start, end = starts @ [1, 1j], ends @ [1, 1j]
    shares = abs(end - start) / abs(end - start).sum()
    center = shares @ (start + end) / 2
    radius = abs(start - center).max()
    start, end = (start - center) / radius, (end - center) / radius
    points = (start[:, None] + (end - start)[:, None] * _NODES).ravel()
    weights = np.outer(shares, _WEIGHTS).ravel()

    best = None
    for turn in _main_axes(points, weights):
        first, last = start * turn, end * turn
        leaning = _leaning(first.real, last.real, shares), _leaning(first.imag, last.imag, shares)
        rotation = np.array([[turn.real, -turn.imag], [turn.imag, turn.real]])
        for flip_x in _allowed_flips(leaning[0]):
            for flip_y in _allowed_flips(leaning[1]):
                # Any function without symmetries tells the remaining candidates apart.
                turned = points * turn
                score = weights @ np.exp(1.3 * flip_x * turned.real + 2.1 * flip_y * turned.imag)
                if best is None or score > best[0] + 1e-12:
                    best = score, rotation * [[flip_x], [flip_y]]
    assert best is not None
    return _fitted(starts, best[1])


def _main_axes(points: np.ndarray, weights: Floats) -> np.ndarray:
    """The turns, as unit complex numbers, that make the first nonzero moment of z^m negative.

    For m = 2 that is equations 6 to 8. A square, whose covariance has no axes, comes upright at m = 4.
    """
    power = points
    for order in range(2, _HIGHEST_SYMMETRY + 1):
        power = power * points
        moment = weights @ power
        if abs(moment) > _TIE:
            count = order if order % 2 else order // 2  # a half turn is two flips
            return np.exp(1j * (np.pi - np.angle(moment) + 2 * np.pi * np.arange(count)) / order)
    return np.ones(1, dtype=complex)


def _leaning(start: Floats, end: Floats, shares: Floats) -> float:
    """The standard deviation of a coordinate over the boundary's positive half, less the negative half's."""
    first, last = np.stack([start, -start]), np.stack([end, -end])
    low, high = np.maximum(first, 0), np.maximum(last, 0)
    span = abs(first) + abs(last)
    # An edge along the dividing line belongs to both halves alike, whatever its rounding.
    inside = shares * np.where(span > 1e-9, (low + high) / np.maximum(span, 1e-9), 0.5)
    inside /= inside.sum(axis=1, keepdims=True)
    mean = (inside * (low + high) / 2).sum(axis=1)
    deviation = np.sqrt(abs((inside * (low**2 + low * high + high**2) / 3).sum(axis=1) - mean**2))
    return deviation[0] - deviation[1]


def _allowed_flips(leaning: float) -> tuple[int, ...]:
    return (1, -1) if abs(leaning) < _TIE else (int(np.sign(leaning)),)


def _fitted(points: Floats, rotation: Floats) -> Similarity:
    turned = points @ rotation.T
    low, high = turned.min(axis=0), turned.max(axis=0)
    scale = 1 / (high - low).max()
    return Similarity(scale * rotation, 0.5 - scale * (low + high) / 2)
