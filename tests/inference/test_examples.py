"""The fitting scripts in examples/, each run in an empty folder."""

import runpy
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.parametrize(
    ("name", "allowed", "draws"),
    [
        ("rod_diffusivity", 0.02, False),
        ("reactor_kinetics", 0.02, False),
        ("inlet_history", 0.03, False),
        ("membrane_density", 0.03, True),
        ("plate_diffusivity", 0.06, True),
    ],
)
def test_the_example_recovers_its_function(tmp_path, monkeypatch, name, allowed, draws):
    monkeypatch.chdir(tmp_path)
    script = runpy.run_path(str(EXAMPLES / f"{name}.py"))
    plt.close("all")
    assert script["result"].converged
    assert script["result"].misfit < 1.1
    assert script["error"] < allowed
    assert (tmp_path / f"{name}.png").exists() == draws
