"""The frame of a drawing sheet, which would pass for a plate with the real shape as its hole."""

import re
from collections import Counter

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
    """The sides of the largest ring, if it is a rectangle round others and has a sheet's size or name."""
    largest = max(rings, key=lambda ring: abs(ring.signed_area))
    points = largest.controls.reshape(-1, 2)
    low, high = points.min(axis=0), points.max(axis=0)
    sides = high - low
    if abs(largest.signed_area) <= (1 - 1e-5) * sides.prod():
        return None

    def depths(curve: Curve) -> Floats:
        return np.minimum(curve.controls - low, high - curve.controls).min(axis=-1) / sides.min()

    sized = lettered and np.isclose(_SHEETS, np.sort(sides), rtol=1e-3).all(axis=1).any()
    counts = Counter(name for _, names in pieces for name in names)
    telling = {name for name, count in counts.items() if count < len(pieces) and _FRAME_NAME.search(name)}
    named = any(curve and abs(depths(curve)).max() < 1e-3 for curve, names in pieces if names & telling)
    return sides if (sized or named) and any(depths(ring).min() > 1e-3 for ring in rings) else None
