"""The frame of a drawing sheet, which would pass for a plate with the real shape as its hole."""

import re
from collections import Counter
from heapq import nlargest

import numpy as np

from drumhead.geometry.curve import Curve, Floats

Piece = tuple[Curve, set[str]]  # with the names of its layer and of the blocks that it is in

_FRAME_NAME = re.compile(r"frame|border|title|ttlb|rahmen|cartouche|^(paper|page|format)$", re.IGNORECASE)
_ISO = np.array([(210, 297), (297, 420), (420, 594), (594, 841), (841, 1189)])
_MARGINS = np.array([(0, 0), (10, 10), (20, 20), (10, 25), (25, 10), (20, 30), (30, 20)])  # of opposite sides
_ANSI = np.array([(8.5, 11), (11, 17), (17, 22), (22, 34), (34, 44)])
_ANSI_FRAMES = np.concatenate([_ANSI, _ANSI - 0.5, _ANSI - 1])
# Bare numbers, since a header's units are often missing or wrong.
_SHEETS = np.concatenate([(_ISO[:, None] - _MARGINS).reshape(-1, 2), _ANSI_FRAMES, 25.4 * _ANSI_FRAMES])


def likely_frame(rings: list[Curve], pieces: list[Piece], *, lettered: bool) -> Floats | None:
    """The sides of a rectangle round other rings that has a sheet's size or a frame's name."""
    counts = Counter(name for _, names in pieces for name in names)
    telling = {name for name, count in counts.items() if count < len(pieces) and _FRAME_NAME.search(name)}
    named = [curve for curve, names in pieces if curve and names & telling]
    for ring in nlargest(2, rings, key=lambda ring: abs(ring.signed_area)):  # a border is often double
        low, high = ring.controls.min(axis=(0, 1)), ring.controls.max(axis=(0, 1))
        sides = high - low
        if abs(ring.signed_area) <= (1 - 1e-5) * sides.prod():
            continue
        sized = lettered and np.isclose(_SHEETS, np.sort(sides), rtol=1e-3).all(axis=1).any()
        suspect = sized or any(abs(_depths(curve, low, high)).max() < 1e-3 for curve in named)
        if suspect and any(_depths(other, low, high).min() > 1e-3 for other in rings):
            return sides
    return None


def _depths(curve: Curve, low: Floats, high: Floats) -> Floats:
    """How far inside the box each control point lies, as a share of its shorter side."""
    return np.minimum(curve.controls - low, high - curve.controls).min(axis=-1) / (high - low).min()
