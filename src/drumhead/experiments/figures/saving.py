"""Figures as PNG files."""

from pathlib import Path

from matplotlib.figure import Figure

from drumhead.experiments.atomic import replacing


def save_figure(figure: Figure, path: Path) -> None:
    with replacing(path) as draft:
        figure.savefig(draft, dpi=110)
