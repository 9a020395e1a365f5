"""Boundary conditions: which pieces of an outline are fixed, and which are free."""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from drumhead.fem.callables import at_points
from drumhead.fem.outline import Outline
from drumhead.geometry.curve import Floats, Indices, Mask, subdivide

Predicate: TypeAlias = Callable[[Floats, Floats], ArrayLike]
Boundary: TypeAlias = Literal["dirichlet", "neumann"] | Predicate

_SAMPLES = 20_000  # along the whole boundary; a stretch shorter than their spacing can go unseen
# Changes this close to the end of a segment, as a fraction of it, belong to the corner: `isclose(x, 0)`
# is meant for one side of a square, though it holds on the first 1e-8 of two others.
_CORNER = 1e-6


def with_conditions(outline: Outline, boundary: Boundary) -> Outline:
    """The outline with its pieces marked, and cut wherever the condition changes."""
    if callable(boundary):
        return _cut_at_changes(outline, boundary)
    if (name := str(boundary).lower()) not in ("dirichlet", "neumann"):
        raise ValueError(f'boundary must be "dirichlet", "neumann" or a function of (x, y), not {boundary!r}')
    return replace(outline, fixed=np.full(len(outline), name == "dirichlet"))


def _cut_at_changes(outline: Outline, predicate: Predicate) -> Outline:
    def holds(pieces: Indices, fractions: Floats) -> Mask:
        return _ask(predicate, outline.at(pieces, fractions[:, None])[:, 0])

    counts = 4 + (_SAMPLES * outline.lengths / outline.lengths.sum()).astype(np.intp)
    owners, fractions = subdivide(counts)
    fractions = np.clip(fractions * (counts / (counts - 1))[owners], _CORNER, 1 - _CORNER)
    points = outline.at(owners, fractions[:, None])[:, 0]
    sampled = _ask(predicate, points)
    _refuse_rounding(outline, predicate, owners, points, sampled)

    changes = np.flatnonzero((sampled[1:] != sampled[:-1]) & (owners[1:] == owners[:-1]))
    low, high = fractions[changes], fractions[changes + 1]
    for _ in range(48 if len(changes) else 0):
        middle = (low + high) / 2
        before = holds(owners[changes], middle) == sampled[changes]
        low, high = np.where(before, middle, low), np.where(before, high, middle)

    # A stretch of next to no length, where the predicate holds at one point only, cannot be meshed.
    brief = np.flatnonzero((np.diff(high) < _CORNER) & (np.diff(owners[changes]) == 0))
    changes, high = (np.delete(array, np.union1d(brief, brief + 1)) for array in (changes, high))
    firsts = np.cumsum(counts) - counts
    samples = np.concatenate([firsts, changes + 1])
    order = np.argsort(samples)
    starts = np.concatenate([np.zeros(len(firsts)), high])[order]
    return replace(outline.cut(owners[samples[order]], starts), fixed=sampled[samples[order]])


def _ask(predicate: Predicate, points: Floats) -> Mask:
    answers = at_points(predicate, points)
    if answers.dtype.kind not in "biu" or answers.shape != (len(points),) or (answers != (answers > 0)).any():
        raise ValueError("boundary(x, y) must return, for each point, True (Dirichlet) or False (Neumann)")
    return answers > 0


def _refuse_rounding(
    outline: Outline, predicate: Predicate, owners: Indices, points: Floats, answers: Mask
) -> None:
    """`x + y >= 1` along that very line is noise. `x == 0` is not: sides along an axis keep x or y exact."""
    controls = outline.curve.controls
    nudges = 1e-15 * np.abs(controls).max() * (np.ptp(controls, axis=1) > 0)[owners]
    fragile = np.zeros(len(points), dtype=bool)
    for direction in ((1, 0), (-1, 0), (0, 1), (0, -1)):
        fragile |= _ask(predicate, points + nudges * direction) != answers
    counts = np.bincount(owners, fragile)
    if counts.max() > 2:
        x, y = points[fragile & (owners == counts.argmax())][1]
        raise ValueError(
            f"boundary(x, y) is decided by rounding along the side through ({x:.6g}, {y:.6g}); leave a "
            "margin, as in x + y > 1 - 1e-9, or use np.isclose"
        )
