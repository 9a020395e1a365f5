"""A sheet of small images with captions, which is what most of the paper's figures are."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from numpy.typing import NDArray

CELL, CAPTION, MARGIN, GAP = 1.2, 0.36, 0.5, 0.06  # inches


@dataclass(frozen=True, eq=False)
class Tile:
    colors: NDArray  # (d, d, 4), rows upward
    caption: str = ""


def domain_tile(image: NDArray, caption: str) -> Tile:
    return Tile(colormaps["Greys"](0.08 + 0.72 * image), caption)


def field_tile(field: NDArray, limit: float, caption: str = "") -> Tile:
    """Blue at -limit and red at +limit."""
    return Tile(colormaps["RdBu_r"](0.5 + 0.5 * field / max(limit, np.finfo(np.float32).tiny)), caption)


def sheet(rows: Sequence[tuple[str, Sequence[Tile]]]) -> Figure:
    """Rows of tiles, each row with a label. All share one pair of axes, which draws many times faster."""
    heights = [CELL + GAP + CAPTION * any(tile.caption for tile in tiles) for _, tiles in rows]
    width, top = MARGIN + (CELL + GAP) * max(len(tiles) for _, tiles in rows), sum(heights) + GAP
    figure = Figure(figsize=(width, top))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(0, top))
    axes.set_axis_off()
    for (label, tiles), height in zip(rows, heights, strict=True):
        top -= height
        axes.text(MARGIN / 2, top + CELL / 2, label, rotation=90, ha="center", va="center", size=9)
        for column, tile in enumerate(tiles):
            left = MARGIN + (CELL + GAP) * column
            extent = (left, left + CELL, top, top + CELL)
            axes.imshow(tile.colors, origin="lower", extent=extent, interpolation="nearest")
            axes.text(left + CELL / 2, top + CELL + 0.03, tile.caption, ha="center", va="bottom", size=8)
    return figure
