import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from scipy.interpolate import CubicHermiteSpline

from drumhead import approx

KNOTS = np.array([0.0, 0.05, 0.3, 1.0])
TIMES = np.concatenate([KNOTS, np.linspace(-0.5, 1.5, 26)])
VALUES, SLOPES = np.random.default_rng(0).standard_normal((2, 4, 3))


def test_a_knot_belongs_to_the_segment_on_its_left():
    steps = approx.PiecewiseConstant(KNOTS, [1, 2, 3])
    times = [-1, 0, 0.05, np.nextafter(0.05, 1), 0.3, 1, 2]
    assert steps(times).tolist() == [steps(t).item() for t in times] == [1, 1, 1, 2, 2, 3, 3]


def test_lines_interpolate_and_hold_their_ends():
    assert_allclose(
        approx.PiecewiseLinear(KNOTS, VALUES[:, 0])(TIMES).detach(), np.interp(TIMES, KNOTS, VALUES[:, 0])
    )


def test_hermite_agrees_with_scipy():
    expected = CubicHermiteSpline(KNOTS, VALUES, SLOPES)(TIMES.clip(0, 1))
    assert_allclose(approx.CubicHermite(KNOTS, VALUES, SLOPES)(TIMES).detach(), expected)


def test_harmonics_start_at_one():
    wave = approx.Fourier(0.5, [2, 0], [0, 3], 1)
    assert_allclose(wave(TIMES).detach(), 1 + 2 * np.cos(4 * np.pi * TIMES) + 3 * np.sin(8 * np.pi * TIMES))


@pytest.mark.parametrize("times", [0.2, TIMES[:3], TIMES.reshape(10, 3).T])
@pytest.mark.parametrize(
    "signal",
    [
        lambda values, slopes: approx.PiecewiseConstant(KNOTS, values[1:]),
        lambda values, slopes: approx.PiecewiseLinear(KNOTS, values),
        lambda values, slopes: approx.CubicHermite(KNOTS, values, slopes),
        lambda values, slopes: approx.Fourier(0.7, values, slopes, values[0]),
    ],
)
def test_components_are_independent_signals_on_a_last_axis(signal, times):
    singles = [signal(values, slopes)(times) for values, slopes in zip(VALUES.T, SLOPES.T, strict=True)]
    torch.testing.assert_close(signal(VALUES, SLOPES)(times), torch.stack(singles, dim=-1))
