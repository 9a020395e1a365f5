import numpy as np
import pytest

from drumhead.shapes.expression import parse
from drumhead.shapes.value_files import read_values


@pytest.mark.parametrize(
    ("text", "k", "value"),
    [
        ("lambda3", 3, 5),
        (" Lambda_2 /\n lambda1", 2, 1.5),
        ("-λ₁^2 + 2*l2**2", 2, 14),
        ("max(lambda1, 1, lambda2) - min(lambda3, 1e1)", 3, -2),
        ("abs(log(exp(-sqrt(2 * lambda1)))) * pi", 1, 2 * np.pi),
        ("λ₁·λ₂² + λ₃⁻¹ - λ1¹⁰", 3, 18.2 - 1024),
        (r"sum(\lambda_{3}^{2}, \lambda_1, ln(l1))", 3, 27 + np.log(2)),
        ("lambda1 * 9**9**9**9", 1, np.inf),
    ],
)
def test_formulas_mean_what_they_say(text, k, value):
    expression = parse(text)
    assert (expression.k, expression(np.array([2.0, 3, 5]))) == (k, pytest.approx(value))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("open('made', 'w') and lambda1", "cannot contain"),
        ("lambda1.real", "cannot contain"),
        ("lambda1 + x", "cannot contain 'x'"),
        ("lambda1 + '1'", "cannot contain"),
        ("sqrt(lambda1, 2)", "cannot contain"),
        ("lambda0", "lowest eigenvalue is lambda1"),
        ("area * lambda1", "held fixed"),
        ("2 lambda1", "not a formula"),
        ("", "not a formula"),
        ("1 + 1", "names no eigenvalue"),
        pytest.param("-" * 500 + "lambda1", "nests", id="deep"),
        pytest.param("[" + "-" * 900 + "lambda1]", "cannot contain", id="deep and foreign"),
        pytest.param("lambda1+" * 2000, "longer", id="long"),
    ],
)
def test_anything_else_is_refused(text, message):
    with pytest.raises(ValueError, match=message):
        parse(text)


def read(tmp_path, text, encoding="utf-8", frequencies=False):
    (tmp_path / "values.csv").write_text(text, encoding=encoding)
    values, frequencies = read_values(tmp_path / "values.csv", frequencies=frequencies)
    return values.tolist(), frequencies


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "18.5\n40\n46.25",
        "# measured\r\n\r\n18.5\r\n4e1\r\n46.25\r\n\r\n",
        "eigenvalue\n18.5,\n40,\n46.25,\n",
        "18.5, 40, 46.25\n",
        "[18.5 40.  46.25]",
        "values,18.5,40,46.25",
        "lambda1,lambda2,lambda3\n18.5,40,46.25\n",
        "1,18.5\n2,40\n3,46.25\n",
        ",0\n0,18.5\n1,40\n2,46.25\n",
        '"x"\n"1" 18.5\n"2" 40\n"3" 46.25\n',
        "mode,eigenvalue\nfirst,18.5\nsecond,40\nthird,46.25\n",
        "first\t18,5\nsecond\t40\nthird\t46,25\n",
        "Frequencies and such\nmode,eigenvalue,error\n,(m-2),(%)\n1,18.5,0\n2,40,0\n3,46.25,0\n",
        "Eigenvalues of my drum\nk,x\n1,18.5\n2,40\n3,46.25\n",
        "k;Wert\n1;18,5\n2;40\n3;46,25\n",
        "mode\teigenvalue (1/m^2)\terror\n(0,1)\t18.5\t0.1\n(1,1)\t40\t0.1\n(2,1)\t46.25\t0.1\n",
    ],
)
def test_files_of_values_as_people_save_them(tmp_path, text, encoding):
    assert read(tmp_path, text, encoding) == ([18.5, 40, 46.25], False)


def test_a_heading_or_the_caller_picks_frequencies(tmp_path):
    for text in ("f (Hz)\n100\n150\n", "frequency\n(1/s)\n100\n150\n", "100,Hz\n150,Hz\n"):
        assert read(tmp_path, text) == ([100, 150], True)
    with pytest.raises(ValueError, match="'frequency' holds no numbers"):  # `solve` was given no speed
        read(tmp_path, "index,value,frequency,area\n1,4,,1\n2,5,,1\n", frequencies=True)
    both = "index,value,frequency\n1,4,2\n2,9,3\n"
    assert read(tmp_path, both) == ([4, 9], False)
    assert read(tmp_path, both, frequencies=True) == ([2, 3], True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no numbers"),
        ("18.5\n4O\n46\n", "line 2"),
        ("18.5\nnan\n46\n", "line 2"),
        ("l8.5\n40\n46\n", "line 1"),
        ("frequency\nn/a\n308\n352\n", "line 2"),
        ("frequency\nabout 220\n308\n352\n", "line 2"),
        ("#DIV/0!\n40\n46\n", "line 1"),
        ("mode;eigenvalue\n1;\n2;\n3;\n", "holds no numbers"),
        ("18.5,x,46\n", "line 1"),
        ("18,5\n40,1\n46,25\n", "decimals with a point"),
        ("eigenvalue\n18,5\n40,1\n46,25\n", "decimals with a point"),
        ("index,value\n1,18\n2,40\n1,19\n2,41\n", "several shapes"),
    ],
)
def test_doubtful_files_are_refused(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, text)
