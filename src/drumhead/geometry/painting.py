"""The region that overlapping filled shapes cover, with their curves kept."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from drumhead.geometry.arrangement import FLATNESS, Arrangement
from drumhead.geometry.curve import Curve
from drumhead.geometry.errors import ShapeError


@dataclass(frozen=True)
class Fill:
    rings: Sequence[Curve]  # they may cross themselves and each other
    even_odd: bool = True  # otherwise, whatever the rings wind round is inside
    erases: bool = False


def paint(fills: Sequence[Fill]) -> list[Curve]:
    """The rings round what is covered once the fills have been applied in order."""
    rings = [ring for fill in fills for ring in fill.rings]
    tolerance = FLATNESS * Curve.join(rings).extent
    pieces = Arrangement(rings, np.full(len(rings), tolerance))
    owners = np.repeat(np.arange(len(fills)), [len(fill.rings) for fill in fills])
    faces, layers, turns = pieces.windings(owners)
    inside = (turns % 2 == 1) | ~np.array([fill.even_odd for fill in fills])[layers]
    top = np.full(len(pieces.faces), -1)
    np.maximum.at(top, faces[inside], layers[inside])
    covered = np.array([not fill.erases for fill in fills] + [False])[top]
    # A seam goes with the covered faces beside it. Otherwise it would be a slit, or a hair.
    is_seam = pieces.seams(tolerance)
    solid, seams = pieces.faces[covered & ~is_seam], pieces.faces[is_seam]
    if not len(solid):
        raise ShapeError("the filled shapes cover no area")
    seam, neighbor = shapely.STRtree(solid).query(seams)
    beside = shapely.relate_pattern(seams[seam], solid[neighbor], "****1****")
    return pieces.outline(shapely.union_all([*solid, *seams[np.unique(seam[beside])]]))
