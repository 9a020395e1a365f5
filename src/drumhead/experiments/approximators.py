"""Families of approximators, compared on one problem: a rod's diffusivity from noisy temperatures."""

import hashlib
import logging
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from hydra.utils import instantiate
from torch import Tensor, nn

from drumhead.approx import GRFBasis, KLBasis
from drumhead.experiments.records import write_table
from drumhead.experiments.settings import Comparison, Tracking
from drumhead.experiments.tracking import tracked
from drumhead.inference import Grid, Measurement, Tikhonov, evolve, fit

TIMES = np.linspace(0.02, 0.2, 10)
FITTED_WAVES, HELD_OUT_WAVES = (1, 2), 3  # half waves in the initial temperature
REFINEMENT = 4  # of the grid that makes the data

log = logging.getLogger(__name__)


def true_diffusivity(x: Tensor) -> Tensor:
    """A trend, which suits polynomials, and a narrow dip, which does not."""
    return torch.exp(-0.5 + 0.4 * x - 0.8 * torch.exp(-(((x - 0.3) / 0.2) ** 2)))


def temperatures(rod: Grid, diffusivity: Tensor, waves: int) -> Tensor:
    initial = torch.sin(waves * torch.pi * (rod.x + 1) / 2)
    return evolve(rod, lambda t, u: rod.div_flux(diffusivity, u), initial, TIMES, dirichlet=0)


def compare(comparison: Comparison, path: Path, scale: str, tracking: Tracking) -> pd.DataFrame:
    """Fit each family to the same data, then write the table and log it."""
    fine = Grid.rod(REFINEMENT * (comparison.nodes - 1) + 1, interval=(-1, 1))
    random, data = np.random.default_rng(comparison.seed), {}
    for waves in (*FITTED_WAVES, HELD_OUT_WAVES):
        exact = temperatures(fine, true_diffusivity(fine.x), waves)[:, ::REFINEMENT]
        data[waves] = exact + torch.from_numpy(random.normal(0, comparison.noise, exact.shape))
    rows = {name: _score(comparison, comparison.modules[name], data) for name in comparison.families}
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("family")
    write_table(table, path)
    log.info("%s", table.to_string(float_format="{:.3g}".format))

    key = f"approximators-{key_of(comparison)}"
    with tracked(tracking, scale, "approximators", key=key, params=comparison.model_dump()) as tracker:
        tracker.log_metrics({f"{column}/{name}": row[column] for name, row in rows.items() for column in row})
        tracker.log_files(path)
    return table


def key_of(comparison: Comparison) -> str:
    return hashlib.sha256(comparison.model_dump_json().encode()).hexdigest()[:8]


def build(recipe: dict[str, Any], rod: Grid) -> tuple[nn.Module, Callable[[], Tensor]]:
    """The module that conf/ describes, and the function that gives its diffusivity at the nodes."""
    arguments = [rod] if recipe["_target_"].endswith("from_domain") else []
    module = instantiate(recipe, *arguments, _convert_="all").double()
    return module, module.k if isinstance(module, KLBasis | GRFBasis) else lambda: module(rod.x).exp()


def _score(comparison: Comparison, recipe: dict[str, Any], data: dict[int, Tensor]) -> dict[str, float]:
    rod = Grid.rod(comparison.nodes, interval=(-1, 1))
    module, diffusivity = build(recipe, rod)

    def predict(waves: int) -> Tensor:
        return temperatures(rod, diffusivity(), waves)

    measured = {
        waves: Measurement(partial(predict, waves), data[waves], sigma=comparison.noise) for waves in data
    }
    start = time.perf_counter()
    result = fit(
        module,
        [measured[waves] for waves in FITTED_WAVES],
        penalties=Tikhonov(module, comparison.penalty),
        progress=False,
    )
    seconds = time.perf_counter() - start
    with torch.no_grad():
        errors = diffusivity() / true_diffusivity(rod.x) - 1
        held_out = measured[HELD_OUT_WAVES].residuals()
    return {
        "parameters": sum(values.numel() for values in result.values.values()),
        "error": 100 * float(errors.square().mean().sqrt()),
        "misfit": result.misfit,
        "held_out_misfit": float(held_out.square().mean().sqrt()),
        "steps": len(result.history) - 1,
        "converged": result.converged,
        "seconds": seconds,
    }
