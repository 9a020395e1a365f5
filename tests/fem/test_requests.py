"""Refusals, and many domains at once."""

import math

import numpy as np
import pytest

from drumhead import solve, solve_many
from drumhead.fem import SolveError, adaptive, batch, solve_uniform

SQUARE = np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 0}, "k must"),
        ({"k": 501}, "k must"),
        ({"k": 2.5}, "k must"),
        ({"tol": 1e-9}, "tol must"),
        ({"tol": float("nan")}, "tol must"),
        ({"boundary": "robin"}, "boundary must"),
        ({"boundary": lambda x, y: x - y}, "True"),
        ({"a": lambda x, y: x - 0.5}, r"a must be positive and finite, but is -.* at \("),
        ({"V": lambda x, y: np.where(x > 0.5, np.nan, 0)}, "V must be finite"),
        ({"rho": lambda x, y: np.ones(3)}, "rho must be a real number"),
        ({"rho": np.ones(3)}, "rho must be a real number"),
        ({"boundary": lambda x, y: 2 * (x > 0.5)}, "True"),
        ({"V": 1j}, "V must be a real number"),
    ],
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        solve(SQUARE, **options)


@pytest.mark.parametrize("predicate", [lambda x, y: x + y >= 1, lambda x, y: x + y == 1])
def test_a_condition_that_rounding_decides_is_refused(predicate):
    with pytest.raises(ValueError, match="decided by rounding"):
        solve([(0, 0), (1, 0), (0, 1)], boundary=predicate)


def shifting(x, y):
    x -= 0.5
    return 1 + x * x


@pytest.mark.parametrize(
    ("name", "written", "meant"),
    [
        ("rho", lambda x, y: math.exp(x), lambda x, y: np.exp(x)),
        ("V", lambda x, y: np.dot([x, y], [x, y]) if x > -1 else 0, lambda x, y: x * x + y * y),
        ("rho", lambda x, y: 1 + np.sum([x, y]), lambda x, y: 1 + (x + y)),
        ("a", shifting, lambda x, y: 1 + (x - 0.5) ** 2),
        ("boundary", lambda x, y: x == 0 or y == 0, lambda x, y: (x == 0) | (y == 0)),
        ("boundary", lambda x, y: np.where(y > 0, 1, 0), lambda x, y: y > 1e-9),
    ],
)
def test_functions_as_people_write_them(name, written, meant):
    ours, expected = (
        solve(SQUARE, 2, **{"V": lambda x, y: 10 * x, name: given}) for given in (written, meant)
    )
    assert ours.values == pytest.approx(expected.values, rel=1e-9)


def test_a_value_of_zero_has_no_relative_error():
    with pytest.raises(SolveError, match=r"cannot be met: value 1.*too close to 0"):
        solve(SQUARE, 2, V=-2 * np.pi**2)


def test_a_hopeless_tolerance_is_given_up(monkeypatch):
    monkeypatch.setattr(adaptive, "_TREND_UNKNOWNS", 3000)
    with pytest.raises(SolveError, match="converges too slowly"):
        solve(SQUARE, 1, tol=1e-6, a=lambda x, y: 2 + np.sin(1e7 * x * y))


def test_problems_past_the_limit_are_refused_before_meshing():
    with pytest.raises(SolveError, match="above the limit"):
        solve(SQUARE * [1e7, 1])
    with pytest.raises(SolveError, match="above the limit"):
        solve_uniform(SQUARE, size=1e-5)


def test_a_mesh_too_coarse_for_k_is_refused():
    with pytest.raises(SolveError, match="too few"):
        solve_uniform(SQUARE, 20, size=0.3)


def test_workers_give_the_digits_of_single_solves(monkeypatch):
    monkeypatch.setattr(batch, "_WORKER_START", 0)
    shapes, options = [SQUARE * [width, 1] for width in (1, 2, 3, 4)], {"boundary": lambda x, y: x < 0.4}
    for shape, spectrum in zip(shapes, solve_many(iter(shapes), 4, workers=2, **options), strict=True):
        assert spectrum.values.tolist() == solve(shape, 4, **options).values.tolist()


def test_a_bad_domain_among_many_is_named():
    with pytest.raises(ValueError, match="domain 1"):
        solve_many([SQUARE, SQUARE[[0, 2, 1, 3]]])
