"""A domain's boundary, cut into the pieces that become sides of elements."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from drumhead.geometry import Curve, Domain
from drumhead.geometry.curve import Floats, Indices, Mask, subdivide

_INSET = np.array([1e-6, 1 - 1e-6])  # a Bezier handle of zero length gives no direction at the very end
_SAMPLES = np.linspace(0, 1, 17)


@dataclass(frozen=True, eq=False)
class Outline:
    """Directed pieces of a curve, with the domain on their left."""

    curve: Curve
    segments: Indices  # (pieces,) the segment that each lies on
    spans: Floats  # (pieces, 2) its first and last parameter there
    successors: Indices  # (pieces,) the piece that starts where it ends
    fixed: Mask  # (pieces,) Dirichlet rather than Neumann
    origin: Floats  # a point x here is the caller's origin + scale * x
    scale: float

    @classmethod
    def of(cls, domain: Domain) -> Self:
        """One Dirichlet piece for each segment."""
        lengths = np.array([len(ring) for ring in domain.rings])
        ends = np.cumsum(lengths)
        segments = np.arange(ends[-1])
        successors = segments + 1
        successors[ends - 1] -= lengths
        spans = np.zeros((len(segments), 1)) + np.array([0.0, 1.0])
        return cls(
            domain.boundary, segments, spans, successors, np.ones(len(segments), dtype=bool), np.zeros(2), 1.0
        )

    def __len__(self) -> int:
        return len(self.segments)

    @cached_property
    def curved(self) -> Indices:
        return np.flatnonzero(~self.curve.straight[self.segments])

    @cached_property
    def starts(self) -> Floats:
        return self.curve.at(self.segments, self.spans[:, :1])[:, 0]

    @cached_property
    def chords(self) -> Floats:
        return self.starts[self.successors] - self.starts

    @cached_property
    def lengths(self) -> Floats:
        """Roughly: a curve lies between its chord and its control polygon."""
        controls = np.ascontiguousarray(self.curve.controls).view(complex)[..., 0]
        lengths = (np.abs(np.diff(controls)).sum(axis=1) + np.abs(controls[:, 3] - controls[:, 0])) / 2
        return lengths[self.segments] * (self.spans[:, 1] - self.spans[:, 0])

    @cached_property
    def turns(self) -> Floats:
        """The angle by which the boundary turns left where each piece ends."""
        chords = self.chords.view(complex)[:, 0]
        turns = np.angle(chords[self.successors] / chords)
        if len(self.curved):
            # Adding to the turn between chords tells a cusp that points out from one that points in.
            parameters = self.parameters(np.arange(len(self)), _INSET)
            tangents = self.curve.velocity(self.segments, parameters).view(complex)[..., 0]
            leaving, arriving = np.angle(tangents / chords[:, None]).T
            turns += leaving[self.successors] - arriving
        return turns

    def parameters(self, pieces: Indices, fractions: Floats) -> Floats:
        """(pieces, n) curve parameters at fractions, (pieces, n) or (n,), of the way along the pieces."""
        spans = self.spans[pieces]
        return spans[:, :1] + fractions * (spans[:, 1:] - spans[:, :1])

    def at(self, pieces: Indices, fractions: Floats) -> Floats:
        return self.curve.at(self.segments[pieces], self.parameters(pieces, fractions))

    def normalized(self, area: float) -> Self:
        """Centered, and shrunk from this area to 1."""
        controls = self.curve.controls
        origin, scale = (controls.min(axis=(0, 1)) + controls.max(axis=(0, 1))) / 2, area**0.5
        # Subtracting first keeps every digit of a small shape far from the origin.
        return replace(
            self, curve=replace(self.curve, controls=(controls - origin) / scale), origin=origin, scale=scale
        )

    def to_caller(self, points: Floats) -> Floats:
        return self.origin + self.scale * points

    def cut(self, owners: Indices, fractions: Floats) -> Self:
        """New pieces that start at these fractions of their owners; both ascend, and each owner has a 0."""
        firsts = np.flatnonzero(fractions == 0)
        lasts = np.append(firsts[1:], len(owners)) - 1
        successors = np.arange(1, len(owners) + 1)
        successors[lasts] = firsts[self.successors]
        spans = self.parameters(owners, fractions[:, None]).repeat(2, axis=1)
        spans[:-1, 1] = spans[1:, 0]
        spans[lasts, 1] = self.spans[:, 1]
        return replace(
            self, segments=self.segments[owners], spans=spans, successors=successors, fixed=self.fixed[owners]
        )

    def halved(self, pieces: Indices, at: Floats | float = 0.5) -> Self:
        """With these pieces, which must ascend, cut in two at these fractions."""
        owners = np.insert(np.arange(len(self)), pieces + 1, pieces)
        return self.cut(owners, np.insert(np.zeros(len(self)), pieces + 1, at))

    def resolved(self, size: float, turn: float = np.pi / 2) -> Self:
        """Cut into pieces that are no longer than about `size`, and turn by no more than about `turn`."""
        if not len(self.curved):
            return self.cut(*subdivide(np.ceil(self.lengths / size).astype(np.intp)))
        steps = np.diff(self.at(np.arange(len(self)), _SAMPLES).view(complex)[..., 0])
        bends = np.abs(np.angle(steps[:, 1:] * steps[:, :-1].conj())) / 2
        turns = np.zeros(steps.shape)
        turns[:, 1:] += bends
        turns[:, :-1] += bends
        effort = np.hypot(np.abs(steps) / size, turns / turn)
        totals = effort.sum(axis=1)
        owners, shares = subdivide(np.ceil(totals).astype(np.intp))
        # Each piece gets an equal share of its owner's effort; one interpolation serves all owners.
        progress = np.append(0, np.cumsum(effort / totals[:, None]))
        places = np.interp(owners + shares, progress, np.arange(len(progress)) / steps.shape[1])
        return self.cut(owners, np.where(shares == 0, 0, places - owners))
