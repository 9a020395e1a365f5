"""Losses by epoch and metrics by eigenpair index: Figures 5, 8, 9 and 12."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

NAMES = {
    "rmse": "RMSE",
    "r2": "R²",
    "mape": "MAPE, %",
    "std": "standard deviation",
    "maxae": "MaxAE",
    "psnr": "PSNR, dB",
    "rel_l1": "RelL1, %",
    "gradient": "mean gradient norm",
}


def plot_losses(histories: Mapping[str, pd.DataFrame], loss: str) -> Figure:
    figure = Figure(figsize=(5 * len(histories), 3.4), layout="constrained")
    panels = figure.subplots(1, len(histories), squeeze=False, sharey=True)[0]
    for axes, (title, history) in zip(panels, histories.items(), strict=True):
        for name, curve in history.filter(like="_loss").items():
            axes.semilogy(curve, marker=".", label=str(name).removesuffix("_loss"))
        axes.set(title=title, xlabel="epoch")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.grid(alpha=0.3, which="both")
        axes.legend()
    panels[0].set_ylabel(f"{loss} loss")
    return figure


def plot_by_index(metrics: pd.DataFrame) -> Figure:
    """A panel a metric. The first also shows the last column, the targets' size, on a scale of its own."""
    figure = Figure(figsize=(12, 3.4), layout="constrained")
    panels, size = figure.subplots(1, 3, gridspec_kw={"wspace": 0.08}), metrics.columns[3]
    for axes, name in zip(panels, metrics.columns[:3], strict=True):
        axes.plot(metrics[name], marker="o", markersize=4)
        axes.set(xlabel="index", ylabel=NAMES[name])
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
        axes.grid(alpha=0.3)
    twin = panels[0].twinx()
    twin.plot(metrics[size], "--", color="C1")
    twin.set_ylabel(NAMES[size], color="C1")
    panels[0].yaxis.label.set_color("C0")
    for axes in (panels[0], twin, panels[2]):
        axes.set_ylim(0, 1.05 * axes.get_ylim()[1])
    return figure
