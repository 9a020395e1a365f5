"""The comparison of approximators, as a Snakemake target and as a Hydra task."""

import pandas as pd
import pytest
import torch

from drumhead.experiments.approximators import build
from drumhead.experiments.config import SettingsError, compose
from drumhead.inference import Grid

FAMILIES = "approximators.families=[KLBasis,Legendre]"


def test_the_rule_and_the_task_give_one_table_and_log_it(new_project):
    project = new_project()
    project.run("workflow", "approximators", "--cores", "1", "--config", f"overrides={FAMILIES}")
    project.run("train", "task=approximators", FAMILIES, "tracking=off")
    (by_task,) = map(pd.read_csv, project.folder.glob("results/quick/runs/*/approximators.csv"))
    table = pd.read_csv(project.folder / "results/quick/tables/approximators.csv")
    pd.testing.assert_frame_equal(table.drop(columns="seconds"), by_task.drop(columns="seconds"))
    assert list(table.family) == ["KLBasis", "Legendre"]
    assert (table.error < 3).all() and (table.held_out_misfit < 1.2).all()
    assert project.query("select value from metrics where key = 'error/KLBasis'") == [(table.error[0],)]
    assert list(project.folder.glob("mlruns/**/approximators.csv"))


def test_every_family_gives_a_field_that_can_be_learned():
    comparison, rod = compose().approximators, Grid.rod(33, interval=(-1, 1))
    for family in comparison.families:
        module, diffusivity = build(comparison.modules[family], rod)
        assert diffusivity().shape == rod.shape
        assert any(
            gradient.any() for gradient in torch.autograd.grad(diffusivity().sum(), module.parameters())
        )


def test_an_unknown_family_is_named():
    with pytest.raises(SettingsError, match="has no Spline, only Legendre"):
        compose("approximators.families=[Spline]")
