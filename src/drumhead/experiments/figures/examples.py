"""Samples of the data set, and predictions beside the truth: Figures 2, 6, 7, 10, 11 and 13."""

from collections.abc import Iterable

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from drumhead.experiments.examples import SHOWN, Examples
from drumhead.experiments.figures.sheet import Tile, domain_tile, field_tile, sheet


def plot_samples(images: NDArray, values: NDArray, modes: NDArray) -> Figure:
    """A row for each domain: its (d, d) image, then its (k,) values over its (k, d, d) modes."""
    rows = []
    for image, own_values, own_modes in zip(images, values, modes, strict=True):
        tiles = [
            field_tile(mode, abs(mode).max(), f"$\\lambda_{{{number}}}$ = {value:.1f}")
            for number, (value, mode) in enumerate(zip(own_values, own_modes, strict=True), 1)
        ]
        rows.append(("", [domain_tile(image, "domain"), *tiles]))
    return sheet(rows)


def plot_examples(shown: Iterable[tuple[str, Examples, int]]) -> Figure:
    """The first held-out domains, for each label, run and eigenpair index."""
    rows = []
    for label, examples, index in shown:
        column = index - examples.first
        true, predicted = examples.true[:SHOWN, column], examples.predicted[:SHOWN, column]
        if true.ndim == 1:
            rows.append((label, list(map(_value_tile, examples.images, true, predicted))))
        else:
            triples = map(_mode_tiles, true, predicted)
            labels = [f"{label}\n{kind} $u_{{{index}}}$" for kind in ("true", "predicted", "error in")]
            rows += zip(labels, map(list, zip(*triples, strict=True)), strict=True)
    return sheet(rows)


def plot_worst(examples: Examples) -> Figure:
    """The domains with the largest absolute and relative errors in the first eigenvalue."""
    true, predicted = examples.true[:, 0], examples.predicted[:, 0]
    errors = {
        "largest\nabsolute error": abs(predicted - true),
        "largest\nrelative error": abs(predicted / true - 1),
    }
    return sheet(
        [
            (
                label,
                [_value_tile(examples.images[i], true[i], predicted[i]) for i in np.argsort(-error)[:SHOWN]],
            )
            for label, error in errors.items()
        ]
    )


def _value_tile(image: NDArray, true: float, predicted: float) -> Tile:
    return domain_tile(
        image, f"T {true:.1f}   P {predicted:.1f}\nE {predicted - true:+.1f} ({predicted / true - 1:+.1%})"
    )


def _mode_tiles(true: NDArray, predicted: NDArray) -> tuple[Tile, Tile, Tile]:
    limit, error = abs(true).max(), abs(predicted - true)
    caption = f"MaxAE {error.max():.2f}\nRelL1 {error.sum() / abs(true).sum():.1%}"
    return (
        field_tile(true, limit),
        field_tile(predicted, limit),
        field_tile(predicted - true, error.max(), caption),
    )
