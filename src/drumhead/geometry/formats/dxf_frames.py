"""The frame of a drawing sheet, which would pass for a plate with the real shape as its hole."""

import re

import numpy as np

from drumhead.geometry.domain import Domain
from drumhead.geometry.errors import ShapeError
from drumhead.geometry.formats import listed

_FRAME_LAYER = re.compile(r"frame|border|title|ttlb|rahmen|cartouche|^(paper|page|format)$", re.IGNORECASE)
_ISO = np.array([(210, 297), (297, 420), (420, 594), (594, 841), (841, 1189)])
_MARGINS = np.array([(0, 0), (10, 10), (20, 20), (10, 25), (25, 10), (20, 30), (30, 20)])  # of opposite sides
_ISO_FRAMES = (_ISO[:, None] - _MARGINS).reshape(-1, 2)
_ANSI = np.array([(8.5, 11), (11, 17), (17, 22), (22, 34), (34, 44)])
_ANSI_FRAMES = np.concatenate([_ANSI, _ANSI - 0.5, _ANSI - 1])


def refuse_frame(domain: Domain, layers: list[str], *, lettered: bool) -> None:
    """Refuse a rectangle round all other outlines, where its size or a layer's name suggests a sheet."""
    sides = np.ptp(np.reshape(domain.geometry.bounds, (2, 2)), axis=0)
    enclosed = domain.holes and max(ring.signed_area for ring in domain.rings) > (1 - 1e-5) * sides.prod()
    layered = len(layers) > 1
    frames = _ANSI_FRAMES if domain.units == "in" else _ISO_FRAMES
    sized = np.isclose(frames, np.sort(sides), rtol=1e-3).all(axis=1).any()
    named = any(map(_FRAME_LAYER.search, layers))
    if enclosed and ((sized and (layered or lettered)) or (named and layered)):
        raise ShapeError(
            f"the {sides[0]:g} by {sides[1]:g} rectangle round the drawing may be a sheet's frame; "
            f"delete it, or name the layers that hold the shape, with commas between: {listed([*layers])}"
        )
