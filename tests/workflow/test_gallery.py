"""The gallery's rules, from the search to MLflow."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import jn_zeros


def test_the_rules_find_the_disc_and_log_it(new_project):
    project = new_project()
    project.run("workflow", "gallery", "--cores", "1", "--config", "overrides=gallery.indices=[1]")
    (value,) = pd.read_csv(project.folder / "results/quick/tables/gallery.csv")["value"]
    assert value == pytest.approx(np.pi * jn_zeros(0, 1)[0] ** 2, rel=2e-6)
    assert project.query("select value from metrics where key = 'value'") == [(pytest.approx(value),)]
    assert list(project.folder.glob("mlruns/**/lambda1.svg"))
