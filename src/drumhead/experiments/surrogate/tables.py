"""The surrogate's scores: by index on the paper's test domains, and by family of shapes."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from drumhead.experiments.metrics import eigenfunction_errors, eigenvalue_metrics
from drumhead.experiments.samples import split
from drumhead.experiments.settings import Dataset, Draw
from drumhead.experiments.stores import array_names, read
from drumhead.experiments.surrogate.labels import solved
from drumhead.experiments.tables import BY_INDEX, COLUMNS
from drumhead.geometry import Domain
from drumhead.geometry.alignment import alignment
from drumhead.geometry.curve import Floats
from drumhead.geometry.encoding import Encoding
from drumhead.geometry.pixels import pixel_centers
from drumhead.geometry.random_domains import random_domain
from drumhead.networks import load_weights
from drumhead.networks.wall import WallNetwork
from drumhead.spectrum import Spectrum
from drumhead.surrogate import predict_each
from drumhead.surrogate.model import Surrogate
from drumhead.surrogate.prediction import ModelPath
from drumhead.surrogate.projection import MODES

REPEATED = 0.01  # values this close count as one, for the scores of subspaces


def surrogate_table(dataset: Dataset, holdout: str, weights: ModelPath) -> pd.DataFrame:
    """A row for each index and one for their mean, in the paper's aligned frame and beside its figures."""
    count, names = min(dataset.data.modes, MODES), array_names(Encoding(min(dataset.data.resolutions)))
    parts = []
    for path, shard in dataset.shards.items():
        index = np.array(shard.indices)
        if (chosen := split(index, holdout)[1]).any():
            domains = [random_domain(int(each), seed=dataset.data.seed) for each in index[chosen]]
            values, modes = (read(path, name, modes=count)[chosen] for name in (names.values, names.modes))
            parts += _compared(domains, values, modes, weights)
    table = _by_index(parts)
    table.loc["mean"] = table.mean()
    for task, rows in BY_INDEX.items():
        table = table.join(pd.DataFrame.from_dict(rows, "index", columns=COLUMNS[task]).add_prefix("paper_"))
    return table.rename_axis("index")


def family_table(weights: Path, draws: Iterable[Draw]) -> pd.DataFrame:
    """A row for each family, over all twenty eigenpairs, in percent."""
    rows = {}
    for draw in draws:
        exact = list(solved(draw))
        values, modes = (np.array(part) for part in zip(*(_aligned(each, 32) for each in exact), strict=True))
        parts = _compared([each.domain for each in exact], values, modes, weights)
        table, errors = _by_index(parts), pd.concat(parts).error
        rows[draw.family] = {
            "shapes": draw.shapes,
            "mape": errors.mean(),
            "p99": errors.quantile(0.99),
            "worst": errors.max(),
            "mape_1": table.mape[1],
            "mape_1_to_10": table.mape.head(10).mean(),
            **table[["rel_l1", "subspace_rel_l1", "covered", "fallback"]].mean(),
        }
    return pd.DataFrame.from_dict(rows, "index").rename_axis("family")


def save_with_errors(source: Path, table: pd.DataFrame, path: Path) -> None:
    Surrogate.of(load_weights(source, WallNetwork)).save(path, errors=table.round(5).to_dict("index"))


def _aligned(spectrum: Spectrum, resolution: int) -> tuple[Floats, Floats]:
    frame = alignment(spectrum.domain)
    modes = spectrum.evaluate(frame.inverse()(pixel_centers(resolution)))
    return spectrum.values / frame.scale**2, modes / frame.scale


def _compared(
    domains: Sequence[Domain], values: Floats, modes: Floats, weights: ModelPath
) -> list[pd.DataFrame]:
    """For each domain its errors by index, which are NaN if it fell back."""
    parts = []
    for spectrum, true, true_modes in zip(
        predict_each(domains, values.shape[1], model=weights), values, modes, strict=True
    ):
        predicted, fields = _aligned(spectrum, modes.shape[-1])
        targets, mask = (
            torch.tensor(true_modes[None]).double(),
            torch.tensor(true_modes.any(axis=0)[None, None]),
        )
        scores = eigenfunction_errors(torch.tensor(fields[None]), targets, mask)
        mixed = eigenfunction_errors(torch.tensor(_mixed(fields, true_modes, true)[None]), targets, mask)
        error = abs(predicted / true - 1)
        columns = {
            "predicted": predicted,
            "true": true,
            "error": 100 * error,
            "covered": 100.0 * (error <= spectrum.errors),
        }
        columns |= {
            name: score[0].numpy() for name, score in (scores | {"subspace_rel_l1": mixed["rel_l1"]}).items()
        }
        part = pd.DataFrame(columns, index=range(1, len(true) + 1))
        parts.append(part if spectrum.method == "surrogate" else part * np.nan)
    return parts


def _mixed(fields: Floats, true_modes: Floats, values: Floats) -> Floats:
    """The fields, turned within each run of repeated values to lie nearest the true modes."""
    mixed = fields.copy()
    for run in np.split(np.arange(len(values)), np.flatnonzero(np.diff(values) > REPEATED * values[1:]) + 1):
        if len(run) > 1:
            left, _, right = np.linalg.svd(np.tensordot(true_modes[run], fields[run], ([1, 2], [1, 2])))
            mixed[run] = np.tensordot(left @ right, fields[run], 1)
    return mixed


def _by_index(parts: list[pd.DataFrame]) -> pd.DataFrame:
    rows = pd.concat(parts)
    answered, count = rows.dropna(subset="error"), len(parts[0])
    values = (torch.tensor(answered[name].to_numpy()).view(-1, count) for name in ("predicted", "true"))
    table = pd.DataFrame(
        {name: score.numpy() for name, score in eigenvalue_metrics(*values).items()}, parts[0].index
    )
    by_index = answered.groupby(level=0)
    table["p99"] = by_index.error.quantile(0.99)
    table = table.join(by_index[["maxae", "psnr", "rel_l1", "subspace_rel_l1", "covered"]].mean())
    return table.assign(fallback=100 * rows.error.isna().mean())
