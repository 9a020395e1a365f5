import csv
import json
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image

from drumhead import solve_many
from drumhead.cli import main, spectra

EXAMPLES = Path(__file__).parents[2] / "examples" / "shapes"
SQUARE = "0,0\n1,0\n1,1\n0,1\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("square.csv").write_text(SQUARE)
    Path("crossed.csv").write_text("0,0\n1,1\n1,0\n0,1\n")


@pytest.fixture
def run(capsys):
    def run(*arguments):
        status = main(["solve", *map(str, arguments)])
        out, err = capsys.readouterr()
        return status, [json.loads(line) for line in out.splitlines()] if "--json" in arguments else out, err

    return run


def test_the_table_says_what_was_read_and_marks_repeats(run):
    status, out, err = run("square.csv", "-k", 4)
    heading, _, *rows = out.splitlines()
    assert (status, err, heading) == (0, "", "square.csv: 1 part, 0 holes, area 1, by fem")
    assert [float(row.split()[1]) for row in rows] == pytest.approx(np.pi**2 * np.array([2, 5, 5, 8]), 1e-4)
    assert ["repeated (2-3)" in row for row in rows] == [False, True, True, False]


def test_json_tolerance_and_boundary(run):
    _, [record], _ = run("--json", "square.csv", "-k", 3, "--tol", 1e-7, "--boundary", "Neumann")
    assert record["values"] == pytest.approx([0, np.pi**2, np.pi**2], rel=1e-7, abs=0)
    assert max(record["errors"]) <= 1e-7
    assert [record[key] for key in ("file", "name", "area", "units", "method")] == [
        "square.csv",
        None,
        1,
        None,
        "fem",
    ]


@pytest.mark.parametrize(
    ("header", "width", "height"), [("x,y", 0.02286, 0.01016), ("x (mm),y (mm)", 22.86, 10.16)]
)
def test_frequencies_of_a_waveguide_in_any_units(run, header, width, height):
    Path("wr90.csv").write_text(f"{header}\n0,0\n{width},0\n{width},{height}\n0,{height}\n")
    _, [record], _ = run("wr90.csv", "-k", 1, "--tol", 1e-7, "--speed", 299_792_458, "--json")
    assert record["frequencies"] == pytest.approx([16.145086e9], rel=1e-7)


def test_a_bad_file_does_not_stop_the_rest(run):
    files = "missing.svg", "crossed.csv", *sorted(EXAMPLES.iterdir())
    status, records, err = run(*files, "-k", 1, "--json", "--out", "values.csv")
    errors = [line for line in err.splitlines() if "error" in line]
    assert (status, len(errors), len(records)) == (2, 2, 6)
    assert "missing.svg: No such file" in errors[0] and "crossed.csv: the outline crosses itself" in errors[1]
    assert records[1]["values"] == pytest.approx([9.6397238440219], rel=1e-4)
    with Path("values.csv").open() as stream:
        assert [float(row["value"]) for row in csv.DictReader(stream)] == [
            one["values"][0] for one in records
        ]


def test_batches_keep_their_order_round_a_bad_shape(capsys):
    files = ["square.csv", "crossed.csv", str(EXAMPLES / "l-shape.csv"), "square.csv"]
    options = spectra.parser("many", "", tol=1e-2).parse_args([*files, "--json"])
    assert spectra.run(options, partial(solve_many, k=1), batch=3) == 2
    assert [json.loads(line)["area"] for line in capsys.readouterr().out.splitlines()] == [1, 3, 1]


def test_modes_are_saved_on_a_grid(run):
    assert run("square.csv", "-k", 2, "--out", "modes.npz", "--grid", 40)[0] == 0
    saved = np.load("modes.npz")
    exact = 2 * np.sin(np.pi * saved["x"]) * np.sin(np.pi * saved["y"][:, None])
    assert saved["modes"].shape == (2, 40, 40) and saved["format_version"] == 1
    assert saved["modes"][0] == pytest.approx(exact, abs=5e-3)


def test_each_shape_gets_its_own_picture(run):
    for _ in range(2):  # a second run replaces them
        assert run(EXAMPLES / "ponds.geojson", "-k", 1, "--plot", "modes.png")[0] == 0
    pictures = sorted(Path().glob("*.png"))
    assert [path.name for path in pictures] == ["modes-ponds-North-Pond.png", "modes-ponds-South-Pond.png"]
    assert all(Image.open(path).width > 300 for path in pictures)
    assert [one["name"] for one in run(EXAMPLES / "ponds.geojson", "--name", "south pond", "--json")[1]] == [
        "South Pond"
    ]


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".svg"])
def test_a_picture_replaces_only_its_own_kind(run, suffix):
    drawing = Path(f"m-square{suffix}")
    Figure(figsize=(1, 1)).savefig(drawing)
    before = drawing.read_bytes()
    assert "overwrite" in run("square.csv", "--plot", drawing)[2]
    for _ in range(2):
        assert f"m-square-2{suffix}" in run("square.csv", "crossed.csv", "-k", 1, "--plot", f"m{suffix}")[2]
    assert drawing.read_bytes() == before


def test_names_stay_text(run):
    triangle = {"type": "Polygon", "coordinates": [[[0, 0], [1, 0], [0, 1], [0, 0]]]}
    feature = {"type": "Feature", "properties": {"name": "=1+1 $\\bad$ \x1b[2J/../x"}, "geometry": triangle}
    Path("a.json").write_text(json.dumps(feature))
    status, out, _ = run("a.json", "square.csv", "--planar", "-k", 1, "--out", "v.csv", "--plot", "m.png")
    assert status == 0 and "\x1b" not in out
    assert ",'=1+1" in Path("v.csv").read_text()
    assert len(list(Path().glob("m-*.png"))) == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-k", "0"], "k must"),
        (["-k", "two"], "invalid int"),
        (["--tol", "0"], "tol"),
        (["--speed", "-1"], "positive"),
        (["--workers", "0"], "workers"),
        (["--boundary", "robin"], "invalid choice"),
        (["--name", "top"], "no names"),
        (["--plot", "modes.doc"], ".png"),
        (["--plot", "nowhere/modes.png"], "does not exist"),
        (["--out", "square.csv"], "overwrite"),
        (["--out", "crossed.csv"], "overwrite"),
    ],
)
def test_bad_options_give_one_line(run, arguments, message):
    status, out, err = run("square.csv", *arguments)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err
    assert Path("square.csv").read_text() == SQUARE


def test_a_point_list_loads_no_heavy_library():
    script = "import sys; from drumhead.cli import main; main(['solve', 'square.csv']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    heavy = {"torch", "matplotlib", "ezdxf", "svgelements", "pyproj", "PIL", "joblib", "tqdm", "pandas"}
    assert "19.739" in loaded and not heavy & set(loaded.split())
