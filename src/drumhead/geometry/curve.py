"""Chains of rational cubic Bezier segments: one exact form for lines, arcs and cubics."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]

_BERNSTEIN_TO_POWERS = np.array([[1.0, 0, 0, 0], [-3, 3, 0, 0], [3, -6, 3, 0], [-1, 3, -3, 1]])
# Exact for the moments of a cubic up to the third, and at rounding level for a quarter arc.
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(12)


def cross(first: Floats, second: Floats) -> Floats:
    """The scalar cross product of planar vectors along the last axis."""
    return first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0]


@dataclass(frozen=True, eq=False)
class Curve:
    """Segments laid end to end, each with a parameter t from 0 to 1.

    A closed curve, or ring, ends where it starts.
    """

    controls: Floats  # (segments, 4, 2)
    weights: Floats  # (segments, 4)
    straight: Mask  # (segments,); such a segment is traversed at constant speed

    @classmethod
    def polyline(cls, points: ArrayLike) -> Self:
        """The lines through (n, 2) points. Repeat the first point to close it."""
        points = np.asarray(points, dtype=float)
        start, end = points[:-1], points[1:]
        third = (end - start) / 3
        controls = np.concatenate([start, start + third, end - third, end], axis=1).reshape(-1, 4, 2)
        return cls(controls, np.ones(controls.shape[:2]), np.ones(len(controls), dtype=bool))

    @classmethod
    def bezier(cls, controls: ArrayLike, weights: ArrayLike = 1.0) -> Self:
        """Quadratic or cubic segments from (segments, 3 or 4, 2) control points and their weights."""
        controls = np.array(controls, dtype=float, ndmin=3)
        if controls.shape[1:] not in ((3, 2), (4, 2)):
            raise ValueError(f"controls must have the shape (segments, 3 or 4, 2), not {controls.shape}")
        weights = np.broadcast_to(np.asarray(weights, dtype=float), controls.shape[:2])
        if controls.shape[1] == 3:
            elevation = np.array([[3, 0, 0], [1, 2, 0], [0, 2, 1], [0, 0, 3]]) / 3
            shares = elevation * weights[:, None]
            weights = shares.sum(axis=2)
            controls = (shares / weights[..., None]) @ controls
        return cls(controls, np.array(weights), np.zeros(len(controls), dtype=bool))

    @classmethod
    def arc(cls, center: ArrayLike, radius: float, start: float = 0.0, sweep: float = 2 * np.pi) -> Self:
        """A circular arc, in radians counterclockwise; `transformed` turns it into an elliptical one."""
        count = max(1, int(np.ceil(abs(sweep) / (np.pi / 2) - 1e-9)))
        step = sweep / count
        angles = start + step * (np.arange(count)[:, None] + [0, 0.5, 1])
        weights = np.array([1, np.cos(step / 2), 1])
        directions = np.stack([np.cos(angles), np.sin(angles)], axis=-1)
        return cls.bezier(np.asarray(center) + radius * directions / weights[:, None], weights)

    @classmethod
    def join(cls, curves: Sequence["Curve"]) -> Self:
        """The segments of all the curves, in order."""
        return cls(
            np.concatenate([curve.controls for curve in curves]),
            np.concatenate([curve.weights for curve in curves]),
            np.concatenate([curve.straight for curve in curves]),
        )

    def __len__(self) -> int:
        return len(self.controls)

    def __getitem__(self, segments: slice | Indices | Mask) -> Self:
        return type(self)(self.controls[segments], self.weights[segments], self.straight[segments])

    def reversed(self) -> Self:
        return type(self)(self.controls[::-1, ::-1], self.weights[::-1, ::-1], self.straight[::-1])

    def transformed(self, matrix: ArrayLike, offset: ArrayLike = 0.0) -> Self:
        """The image under x -> matrix @ x + offset."""
        controls = self.controls @ np.asarray(matrix).T + np.asarray(offset)
        return type(self)(controls, self.weights, self.straight)

    @cached_property
    def _powers(self) -> Floats:
        """(segments, 4, 3) coefficients of (w x, w y, w) in t, from each start so as to keep digits."""
        weights = self.weights[..., None]
        relative = self.controls - self.controls[:, :1]
        return _BERNSTEIN_TO_POWERS @ np.concatenate([weights * relative, weights], axis=2)

    def at(self, segments: Indices, t: Floats) -> Floats:
        """Points (..., n, 2) of the segments (...) at the parameters (..., n) or (n,)."""
        lifted = t[..., None] ** np.arange(4) @ self._powers[segments]
        return self.controls[segments, :1] + lifted[..., :2] / lifted[..., 2:]

    def velocity(self, segments: Indices, t: Floats) -> Floats:
        """The derivative of `at` with respect to t."""
        monomials, powers = t[..., None] ** np.arange(4), self._powers[segments]
        lifted = monomials @ powers
        slope = (monomials[..., :3] * [1, 2, 3]) @ powers[..., 1:, :]
        return (slope[..., :2] - lifted[..., :2] * slope[..., 2:] / lifted[..., 2:]) / lifted[..., 2:]

    def quadrature(self) -> tuple[Floats, Floats]:
        """Points and vector steps, both (segments, n, 2): the integral of f dx is sum(f * steps[..., 0])."""
        segments, t = np.arange(len(self)), (_NODES + 1) / 2
        return self.at(segments, t), self.velocity(segments, t) * _WEIGHTS[:, None] / 2

    @cached_property
    def signed_area(self) -> float:
        """The area inside a ring, positive if it runs counterclockwise."""
        origin = self.controls[0, 0]
        if self.straight.all():
            return float(cross(self.controls[:, 0] - origin, self.controls[:, 3] - origin).sum() / 2)
        points, steps = self.quadrature()
        return float(cross(points - origin, steps).sum() / 2)

    @cached_property
    def extent(self) -> float:
        """The longer side of the box around the control points."""
        x, y = self.controls[..., 0], self.controls[..., 1]
        return float(max(x.max() - x.min(), y.max() - y.min()))

    def chord_counts(self, tolerance: float | Floats) -> Indices:
        """How many equal steps in t keep each segment's chords within about `tolerance` of it."""
        # A chord over 1/n of a cubic strays by at most 3/4 of its largest second difference over n^2.
        second = self.controls[:, 2:] - 2 * self.controls[:, 1:3] + self.controls[:, :2]
        bend = np.hypot(second[..., 0], second[..., 1]).max(axis=1)
        return np.where(self.straight, 1, np.maximum(2, np.ceil(np.sqrt(bend / tolerance)))).astype(int)

    def flatten(self, tolerance: float) -> Floats:
        """(n, 2) points, both ends included, of a polyline within about `tolerance` of the curve."""
        if self.straight.all():
            return np.concatenate([self.controls[:, 0], self.controls[-1:, 3]])
        counts = self.chord_counts(tolerance)
        t = subdivide(counts)[1]
        # Horner's rule along rows: several times quicker than `at` with one parameter a segment.
        constant, linear, square, cube = np.repeat(self._powers.transpose(1, 2, 0), counts, axis=2)
        lifted = constant + t * (linear + t * (square + t * cube))
        points = np.repeat(self.controls[:, 0], counts, axis=0) + (lifted[:2] / lifted[2]).T
        return np.concatenate([points, self.controls[-1:, 3]])

    def cut(self, segments: Indices, start: Floats, stop: Floats) -> Self:
        """The exact piece of each of the segments from t = start to t = stop, in that direction."""
        origin, weights = self.controls[segments, :1], self.weights[segments, :, None]
        lifted = np.concatenate([weights * (self.controls[segments] - origin), weights], axis=2)[:, None]
        # Control point i is the blossom at i copies of stop and 3 - i of start.
        for level in range(3):
            t = np.where(np.arange(4) > level, stop[:, None], start[:, None])[..., None, None]
            lifted = (1 - t) * lifted[:, :, :-1] + t * lifted[:, :, 1:]
        lifted = lifted[:, :, 0]
        return type(self)(origin + lifted[..., :2] / lifted[..., 2:], lifted[..., 2], self.straight[segments])

    def straightened(self) -> Self:
        """The same curve, with every segment whose control points lie along its chord made a line."""
        relative = self.controls - self.controls[:, :1]
        chords = relative[:, 3:]
        square, along = (chords**2).sum(axis=2), (relative * chords).sum(axis=2)
        on_chord = (np.abs(cross(relative, chords)) <= 1e-12 * square) & (along >= 0) & (along <= square)
        lines = self.straight | (on_chord.all(axis=1) & (square[:, 0] > 0))
        even = self.controls[:, :1] + chords * np.arange(4)[:, None] / 3
        even[:, 3] = self.controls[:, 3]
        controls = np.where(lines[:, None, None], even, self.controls)
        return type(self)(controls, np.where(lines[:, None], 1.0, self.weights), lines)

    def with_ends(self, starts: Floats, ends: Floats) -> Self:
        """Each segment moved slightly, so as to run exactly between the given points."""
        first, last = starts - self.controls[:, 0], ends - self.controls[:, 3]
        share = np.where(self.straight, 1 / 3, 0)[:, None]  # a curve's handles keep their directions
        controls = self.controls.copy()
        controls[:, 1] += first + share * (last - first)
        controls[:, 2] += last + share * (first - last)
        controls[:, 0], controls[:, 3] = starts, ends
        return type(self)(controls, self.weights, self.straight)

    def closed(self) -> Self:
        """The curve, followed by a line back to its start."""
        return self.join([self, self.polyline([self.controls[-1, 3], self.controls[0, 0]])])

    def welded(self) -> Self:
        """The ring in which each segment ends exactly where the next one starts."""
        starts = self.controls[:, 0]
        return self.with_ends(starts, np.concatenate([starts[1:], starts[:1]]))


def subdivide(counts: Indices) -> tuple[Indices, Floats]:
    """Cut interval i into counts[i] equal pieces: each piece's interval, and its start from 0 to 1."""
    owners = np.repeat(np.arange(len(counts)), counts)
    steps = np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]
    return owners, steps / counts[owners]
