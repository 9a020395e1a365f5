import math

import numpy as np
import pytest
import torch
from scipy.optimize import brentq

import drumhead
from drumhead import approx
from drumhead.inference import Measurement, Membrane, Scalar, SolveError, fit

SQUARE = [(0, 0), (1, 0), (1, 1), (0, 1)]
POINTS = np.random.default_rng(0).uniform(0.1, 0.9, (12, 2))


@pytest.fixture(scope="module")
def square():
    return Membrane(SQUARE, k=5)


@pytest.fixture(scope="module")
def strip():
    return Membrane(
        [(0, 0), (1, 0), (1, 0.1), (0, 0.1)], k=4, boundary=lambda x, y: abs(x - 0.5) > 0.5 - 1e-9
    )


def test_a_string_of_known_density(strip):
    exact = 0.25 + (np.arange(1, 5) * np.pi / np.log(2)) ** 2
    np.testing.assert_allclose(strip.solve(rho=(1 + strip.x) ** -2).values, exact, rtol=1e-5)


def test_values_and_modes_agree_with_solve():
    plate = 3 * np.array([(0, 0), (2, 0), (2, 1), (1, 1), (1, 2), (0, 2)]) + 10
    a, V = (lambda x, y: x / 10), (lambda x, y: (y - 12) ** 2 / 9)
    exact = drumhead.solve(plate, 4, tol=1e-6, a=a, V=V, rho=4)
    drum = Membrane(plate, k=4)
    modes = drum.solve(a=a(drum.x, drum.y), V=V(drum.x, drum.y), rho=4)
    np.testing.assert_allclose(modes.values, exact.values, rtol=1e-4)
    points = 10 + 6 * POINTS
    np.testing.assert_allclose(2 * modes.evaluate(points), exact.evaluate(points), atol=2e-3)


@pytest.mark.parametrize("boundary", ["dirichlet", "neumann"])
def test_gradients_on_a_curved_domain(gradient_gap, boundary):
    drum = Membrane(drumhead.Curve.arc((0.5, 0.5), 0.7), k=4, tol=1e-3, boundary=boundary)
    fields = [approx.GRFBasis.from_domain(drum, M=2, init_std=0.2, key=key) for key in range(3)]

    def solve():
        return drum.solve(a=fields[0].k(), V=10 * fields[1](), rho=fields[2].k())

    parameters = [field.Z for field in fields]
    assert gradient_gap(lambda: solve().values, parameters, 1e-4) < 1e-5
    assert gradient_gap(lambda: solve().evaluate(POINTS), parameters, 1e-3) < 1e-3


def test_a_repeated_value_gets_the_derivative_of_its_mean(square):
    """rho = 1 + c cos(2 pi x) moves modes (1, n) by lambda c / 2, and leaves modes (2, n) and (3, n)."""
    c = Scalar(0.0)
    values = square.solve(rho=1 + c * torch.cos(2 * math.pi * square.x)).values
    slopes = [torch.autograd.grad(value, c, retain_graph=True)[0] / value.detach() for value in values]
    # k = 5 cuts the pair (1, 3), (3, 1) in two.
    np.testing.assert_allclose(slopes, [0.5, 0.25, 0.25, 0, 0.25], atol=1e-5)


def test_the_span_of_repeated_modes_has_a_derivative(square, gradient_gap):
    field = approx.GRFBasis.from_domain(square, M=2)
    samples = np.random.default_rng(1).standard_normal((3, len(POINTS)))

    def squares():
        return square.solve(rho=field.k()).evaluate(POINTS)[1:3].square().sum(dim=0)

    assert gradient_gap(squares, [field.Z], 1e-3) < 1e-3
    assert (
        gradient_gap(lambda: square.solve(rho=field.k()).match(POINTS, samples, within=0.1), [field.Z], 1e-3)
        < 1e-3
    )


def test_match_is_blind_to_sign_amplitude_and_rotation(square):
    x, y = np.pi * POINTS.T
    samples = [-7 * np.sin(x) * np.sin(y), 0.3 * np.sin(x) * np.sin(2 * y) - np.sin(2 * x) * np.sin(y)]
    np.testing.assert_allclose(square.solve().match(POINTS, samples, indices=[0, 2]), samples, atol=1e-3)
    assert (
        abs(square.solve().match(POINTS, samples, indices=[3, 0]).numpy() - samples).max(axis=1).min() > 0.5
    )


def test_eigenvalues_cannot_tell_a_density_from_its_mirror_image():
    plate = [(0, 0), (1, 0), (1, 0.7), (0, 0.7)]
    drum, slope = Membrane(plate, k=4, tol=1e-3), Scalar(0.0)
    level = Scalar(1.0)
    data = drumhead.solve(plate, 4, rho=lambda x, y: np.exp(x - 0.5)).values
    values = Measurement(
        lambda: drum.solve(rho=level * (slope * (drum.x - 0.5)).exp()).values, data, sigma=1e-4 * data
    )
    result = fit({"level": level, "slope": slope}, values, progress=False)
    assert not result.determined
    assert "do not determine" in str(result)
    assert "slope" in result.notices[0]


def test_unresolved_coefficients_are_reported(square):
    with pytest.warns(UserWarning, match="vary too fast"):
        modes = square.solve(a=1 + 100 * (square.x > 0.37))
    assert modes.errors.max() > 1e-3


@pytest.mark.filterwarnings("ignore:the coefficients vary")
@pytest.mark.parametrize("joint", [0.23, 0.37, 0.61])
@pytest.mark.parametrize(("name", "beyond"), [("rho", 2.0), ("a", 1.2), ("V", 6.0)])
def test_errors_cover_a_string_of_two_materials(strip, joint, name, beyond):
    near = {"a": 1.0, "V": 0.0, "rho": 1.0}
    a, V, rho = (near | {name: beyond}).values()

    def mismatch(value):
        left, right = np.sqrt(value), np.sqrt((value * rho - V) / a)
        first, second = left * joint, right * (1 - joint)
        return left * np.cos(first) * np.sin(second) + a * right * np.sin(first) * np.cos(second)

    modes = strip.solve(**{name: np.where(strip.x > joint, beyond, near[name])})
    lowest = float(modes.values[0])
    error = abs(lowest / brentq(mismatch, 0.9 * lowest, 1.1 * lowest) - 1)
    assert error < modes.errors[0] < 0.02


def test_errors_stay_sharp_for_a_smooth_density(strip):
    modes = strip.solve(rho=(1 + strip.x) ** -2)
    assert modes.errors.max() < 1e-7


def test_bad_input_is_named(square):
    with pytest.raises(SolveError, match="rho must be positive"):
        square.solve(rho=square.x - 0.5)
    with pytest.raises(ValueError, match="V has shape"):
        square.solve(V=[1, 2])
    with pytest.raises(ValueError, match="samples must have a row per mode"):
        square.solve().match(POINTS, np.ones((2, 3)))
    with pytest.raises(ValueError, match="modes 0 to 4"):
        square.solve().match(POINTS, np.ones((6, len(POINTS))))
