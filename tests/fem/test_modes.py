import pickle
import subprocess
import sys

import numpy as np
import pytest
import shapely
from scipy.special import j0, j1, jn_zeros

from drumhead import Curve, solve
from drumhead.geometry.random_domains import random_domain

SQUARE = np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]])


def grid(low, high, count):
    return np.stack(np.meshgrid(*[np.linspace(low, high, count)] * 2), axis=-1)


def test_modes_have_unit_norm():
    assert solve(SQUARE * [2, 1], 1).evaluate([[1, 0.5]])[0, 0] == pytest.approx(2**0.5, rel=1e-4)


def test_density_does_not_change_the_normalization():
    assert solve(SQUARE * [2, 1], 1, rho=7).evaluate([[1, 0.5]])[0, 0] == pytest.approx(2**0.5, rel=1e-4)


def test_points_inside_on_and_outside_a_square():
    points = grid(-0.1, 1.1, 512)
    expected = 2 * np.sin(np.pi * points.clip(0, 1)).prod(axis=-1)
    values = solve(SQUARE, 5).evaluate(points)[0]
    assert np.abs(values - expected).max() < 1e-3
    assert not values[((points < 0) | (points > 1)).any(axis=-1)].any()


def test_points_in_curved_elements():
    points, zero = grid(-1.1, 1.1, 200), jn_zeros(0, 1)[0]
    expected = j0(zero * np.linalg.norm(points, axis=-1).clip(0, 1)) / (np.pi**0.5 * j1(zero))
    assert np.abs(solve(Curve.arc((0, 0), 1), 5, tol=1e-8).evaluate(points)[0] - expected).max() < 1e-6


@pytest.mark.parametrize("index", range(6))
def test_the_constant_mode_is_the_domain_itself(index):
    domain = random_domain(index, seed=42)
    spectrum = solve(domain, 1, boundary="neumann")
    x0, y0, x1, y1 = domain.geometry.bounds
    points = np.random.default_rng(index).uniform((x0, y0), (x1, y1), (20_000, 2))
    points = points[shapely.distance(domain.geometry.boundary, shapely.points(points)) > 1e-4]
    inside = shapely.contains_xy(domain.geometry, *points.T)
    assert spectrum.evaluate(points)[0] == pytest.approx(inside / domain.area**0.5, abs=1e-3)
    assert spectrum.evaluate(domain.boundary.quadrature()[0]) == pytest.approx(domain.area**-0.5, rel=1e-3)


@pytest.mark.parametrize("index", range(2))
def test_modes_are_orthonormal_and_signs_do_not_depend_on_the_mesh(index):
    domain, points = random_domain(index, seed=42), grid(-1, 1, 500)
    coarse, fine = (solve(domain, 8, tol=tol).evaluate(points).reshape(8, -1) for tol in (1e-4, 1e-6))
    assert coarse @ fine.T * (2 / 499) ** 2 == pytest.approx(np.eye(8), abs=2e-3)


@pytest.mark.parametrize(
    "points", [np.zeros((0, 2)), [[5, 5]], [[-1e30, 0.5], [1e30, 0.5]], [[0.5, 3], [0.5, -3]]]
)
def test_no_points_inside(points):
    values = solve(SQUARE, 2).evaluate(points)
    assert values.shape == (2, len(points))
    assert not values.any()


def test_two_processes_give_the_same_bytes_without_heavy_imports():
    script = (
        "import pickle, sys, drumhead; spectrum = drumhead.solve([(0, 0), (1, 0), (1, 1), (0, 1)], 3);"
        "assert not {'torch', 'pytorch_lightning', 'hydra', 'mlflow', 'matplotlib'} & set(sys.modules);"
        "pickle.dump(spectrum, sys.stdout.buffer)"
    )
    theirs = pickle.loads(
        subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    )
    ours, points = solve(SQUARE, 3), grid(0, 1, 9)
    assert theirs.values.tobytes() == ours.values.tobytes()
    assert theirs.evaluate(points).tobytes() == ours.evaluate(points).tobytes()
