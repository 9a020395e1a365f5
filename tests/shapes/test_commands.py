import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from drumhead import Domain, solve
from drumhead.cli import main

SQUARE = "0,0\n2,0\n2,2\n0,2\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("square.csv").write_text(SQUARE)


def test_optimize_writes_the_shape_a_picture_and_the_history(capsys):
    outputs = [f"--out=best.{suffix}" for suffix in ("svg", "dxf", "wkt", "csv")]
    options = ["--start=square.csv", "--vertices=4", "--plot=best.png", "--history=steps.csv", "--json"]
    assert main(["optimize", "lambda2 / lambda1", "--maximize", *outputs, *options]) == 0
    out, err = capsys.readouterr()
    record = json.loads(out)
    assert record["value"] == pytest.approx(2.5, rel=1e-5) and record["area"] == pytest.approx(4)
    assert "finish: best 2.5" in err or "finish: best 2.49" in err
    for path in ("best.svg", "best.dxf", "best.wkt", "best.csv"):
        assert solve(Domain.read(path), 2, tol=1e-6).values == pytest.approx(record["values"], rel=2e-6)
    assert pd.read_csv("steps.csv")["value"].iloc[-1] == pytest.approx(record["value"], rel=1e-12)
    assert np.asarray(Image.open("best.png")).std() > 20


@pytest.mark.parametrize("name", ["mine.png", "mine.svg", "mine.pdf", "mine.jpg", "mine.npz"])
def test_no_command_overwrites_a_file_that_it_did_not_write(capsys, name):
    Path(name).write_text("my work")
    flag = "--out" if name.endswith("npz") else "--plot"
    for command in (["optimize", "lambda1"], ["hear", "10", "20"], ["solve", "square.csv"]):
        assert main([*command, flag, name]) == 2
        assert "explore" not in capsys.readouterr().err and Path(name).read_text() == "my work"


def test_earlier_results_are_replaced_but_an_outline_only_on_request():
    command = ["optimize", "lambda1", "--vertices=3", "--starts=1", "--plot=a.pdf", "--history=a.csv"]
    assert main(command) == main(command) == 0
    assert main([*command, "--out=square.csv", "--overwrite"]) == 0
    assert len(Domain.read("square.csv").boundary) == 3


def test_hear_reads_what_solve_writes(capsys):
    Path("kite.csv").write_text("0,0\n2,0\n2.5,2\n0,1\n")
    assert main(["solve", "kite.csv", "--out", "values.csv"]) == 0
    assert main(["hear", "values.csv", "-k", "4", "--starts", "2", "--out", "heard.svg", "--quiet"]) == 0
    out, err = capsys.readouterr()
    assert (
        "misfit = " in out and err == "other shapes can have the same values: this need not be the only one\n"
    )
    targets = pd.read_csv("values.csv")["value"][:4]
    assert solve(Domain.read("heard.svg"), 4).values == pytest.approx(targets, rel=2e-4)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["optimize", "open('made', 'w')"], "cannot contain"),
        (["optimize", "lambda1", "--start", "square.csv", "--out", "./square.csv"], "would overwrite"),
        (["optimize", "lambda1", "--start", "square.csv", "--out", "square.csv", "--overwrite"], "this run"),
        (["optimize", "lambda1", "--out", "square.csv"], "your own work"),
        (["hear", "10", "20", "--history", "square.csv"], "your own work"),
        (["optimize", "lambda1", "--out", "a.csv", "--history", "a.csv"], "would overwrite"),
        (["optimize", "lambda1", "--out", "a.png"], "ends in .svg"),
        (["optimize", "lambda1", "--plot", "missing/a.png"], "does not exist"),
        (["optimize", "lambda1", "--start", "missing.svg"], "missing.svg"),
        (["hear", "square.csv"], "2 columns"),
        (["hear", "missing.csv"], "missing.csv"),
        (["hear", "10", "30"], "disc's"),
        (["hear", "10", "-20"], "positive"),
        (["hear", "10", "20", "-k", "3"], "from 1 to 2"),
    ],
)
def test_bad_input_gives_one_line_and_touches_nothing(capsys, arguments, message):
    assert main(arguments) == 2
    out, err = capsys.readouterr()
    assert not out and message in err and err.count("\n") == 1
    assert [path.read_text() for path in Path().iterdir()] == [SQUARE]
