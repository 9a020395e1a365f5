import json

import numpy as np

from drumhead.cli import main


def test_each_shape_gets_its_values_and_its_method_despite_a_bad_one(tmp_path, capsys):
    shapes = {"square": "0 0, 1 0, 1 1, 0 1", "bow": "0 0, 1 1, 1 0, 0 1", "thread": "0 0, 900 0, 900 1, 0 1"}
    for name, points in shapes.items():
        (tmp_path / f"{name}.wkt").write_text(f"POLYGON (({points}, 0 0))")
    assert main(["predict", *(str(tmp_path / f"{name}.wkt") for name in shapes), "-k", "4", "--json"]) == 2
    output = capsys.readouterr()
    square, thread = map(json.loads, output.out.splitlines())
    assert (square["method"], thread["method"]) == ("surrogate", "fem") and "bow.wkt" in output.err
    np.testing.assert_allclose(square["values"], np.pi**2 * np.array([2, 5, 5, 8]), rtol=5e-4)


def test_a_missing_model_is_one_error(capsys):
    assert main(["predict", "a.wkt", "b.wkt", "--model", "absent.safetensors"]) == 2
    assert capsys.readouterr().err == "drumhead: error: there is no weights file absent.safetensors\n"
