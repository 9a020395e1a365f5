"""One sample of the data set: a random domain, solved once and encoded in every way."""

import numpy as np
from numpy.typing import NDArray

from drumhead.experiments.settings import AdaptiveLabels, Recipe
from drumhead.experiments.stores import array_names
from drumhead.fem import solve, solve_uniform
from drumhead.geometry import Domain
from drumhead.geometry.encoding import Encoding
from drumhead.geometry.pixels import pixel_centers


def label(domain: Domain, recipe: Recipe) -> dict[str, NDArray]:
    """The domain's row of each array in a store; docs/storage.md gives their axes and units."""
    frames = {ma: Encoding(ma=ma).frame(domain) for ma in (False, True)}
    placed = {ma: frame.apply(domain) for ma, frame in frames.items()}
    # Solved in the unit square, where the paper's mesh size has its meaning.
    if isinstance(recipe.labels, AdaptiveLabels):
        spectrum = solve(placed[False], k=recipe.modes, tol=recipe.labels.tol)
    else:
        spectrum = solve_uniform(
            placed[False], k=recipe.modes, order=recipe.labels.order, size=recipe.labels.size
        )

    grids = [Encoding(resolution, False, ma) for resolution in recipe.resolutions for ma in frames]
    points = [frames[grid.ma].inverse()(pixel_centers(grid.resolution)).reshape(-1, 2) for grid in grids]
    samples = spectrum.evaluate(frames[False](np.concatenate(points)))
    per_grid = np.split(samples, np.cumsum([len(block) for block in points])[:-1], axis=1)

    row: dict[str, NDArray] = {}
    for grid, modes in zip(grids, per_grid, strict=True):
        detailed = Encoding(grid.resolution, True, grid.ma)
        names, scale = array_names(detailed), frames[grid.ma].scale / frames[False].scale
        row[names.images] = detailed.pixelize(placed[grid.ma])
        row[names.masks] = mask = grid.pixelize(placed[grid.ma])
        row[names.values] = spectrum.values / scale**2
        row[names.modes] = (modes.reshape(-1, *mask.shape) * mask / scale).astype(np.float32)
        if not row[names.modes].any(axis=(1, 2)).all():
            raise ValueError(f"it has no pixel center inside at resolution {grid.resolution}")
    if not all(np.isfinite(array).all() for array in row.values()):
        raise ValueError("its solution is not finite")
    return row
