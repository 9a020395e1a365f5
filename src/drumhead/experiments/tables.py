"""Tables 1 to 4, with the figures of Li, Sun and Zhang (arXiv:2504.15733) beside ours."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from drumhead.experiments.records import read_table

COLUMNS = {"eigenvalues": ["rmse", "r2", "mape"], "eigenfunctions": ["maxae", "psnr", "rel_l1"]}
BY_SETTING = {
    "eigenvalues": {
        "32+dp+ma": (2.2121, 0.9988, 1.15),
        "32+ma": (5.9933, 0.9917, 1.75),
        "32": (7.3343, 0.9864, 1.67),
        "64+dp+ma": (2.2113, 0.9988, 0.73),
        "64+ma": (3.0124, 0.9979, 1.57),
        "64": (3.6447, 0.9966, 1.78),
    },
    "eigenfunctions": {
        "32+dp+ma": (0.12, 52.00, 1.30),
        "32+ma": (0.27, 43.14, 3.57),
        "32": (0.26, 42.64, 3.63),
        "64+dp+ma": (0.09, 57.54, 0.72),
        "64+ma": (0.14, 50.18, 1.56),
        "64": (0.14, 49.88, 1.55),
    },
}
BY_INDEX = {  # at 32+dp+ma
    "eigenvalues": {1: (2.2121, 0.9988, 1.15), 2: (6.7920, 0.9963, 1.22), 3: (9.2938, 0.9850, 1.78)},
    "eigenfunctions": {1: (0.11, 53.04, 1.22), 2: (0.37, 42.13, 7.04), 3: (0.68, 35.88, 13.01)},
}


def settings_table(task: str, metrics: Mapping[str, Path]) -> pd.DataFrame:
    """Table 1 or 3, from the metrics.csv of each setting."""
    ours = pd.DataFrame({setting: read_table(path).loc[1] for setting, path in metrics.items()}).T
    return _beside(task, ours.rename_axis("setting"), BY_SETTING[task])


def index_table(task: str, setting: str, metrics: Sequence[Path]) -> pd.DataFrame:
    """Table 2 or 4, from the metrics.csv of each index."""
    ours = pd.concat(map(read_table, metrics))
    return _beside(task, ours, BY_INDEX[task] if setting == "32+dp+ma" else {})


def _beside(task: str, ours: pd.DataFrame, published: Mapping) -> pd.DataFrame:
    paper = pd.DataFrame(list(published.values()), index=list(published), columns=COLUMNS[task])
    return ours[COLUMNS[task]].join(paper.add_prefix("paper_"))
