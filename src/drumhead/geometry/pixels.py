"""Images of a domain in the unit square. Row i, column j is the pixel at x = j, y = i, counted upward."""

import numpy as np
import shapely

from drumhead.geometry.curve import Floats
from drumhead.geometry.domain import Domain
from drumhead.geometry.outline import edges_of, split_at_integers


def pixel_centers(resolution: int) -> Floats:
    """(resolution, resolution, 2) coordinates x, y."""
    ticks = (np.arange(resolution) + 0.5) / resolution
    return np.stack(np.meshgrid(ticks, ticks), axis=-1)


def binary_pixels(domain: Domain, resolution: int) -> Floats:
    """1 where a pixel's center is strictly inside the domain, else 0."""
    centers = pixel_centers(resolution)
    return shapely.contains_xy(domain.geometry, centers[..., 0], centers[..., 1]).astype(float)


def detailed_pixels(domain: Domain, resolution: int) -> Floats:
    """The share of each pixel that the domain covers: the limit of the paper's supersampling."""
    starts, ends, _ = split_at_integers(*(resolution * points for points in edges_of(domain)))
    x, y = (starts + ends).T / 2
    drop = np.where((y > 0) & (y < resolution), starts[:, 1] - ends[:, 1], 0)
    x = x.clip(0, resolution)
    row, column = y.astype(int).clip(0, resolution - 1), x.astype(int)
    # A piece that runs down opens the region to its right: part of its own pixel, and all that follow.
    width, part = resolution + 2, column + 1 - x
    steps = np.bincount(row * width + column, drop * part, resolution * width)
    steps += np.bincount(row * width + column + 1, drop * (1 - part), resolution * width)
    return steps.reshape(resolution, width).cumsum(axis=1)[:, :resolution].round(12).clip(0, 1)
