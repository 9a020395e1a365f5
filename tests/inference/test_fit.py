import copy
import math

import numpy as np
import pytest
import torch
from scipy.optimize import least_squares
from torch import nn

from drumhead import approx
from drumhead.inference import Grid, Measurement, Pointwise, Scalar, SolveError, Tikhonov, evolve, fit

METHODS = ["gauss-newton", "lbfgs", "adam"]
X = np.linspace(-1, 1, 40)
DESIGN = np.polynomial.legendre.legvander(X, 2)
DATA = DESIGN @ [1, -2, 0.5] + 0.1 * np.random.default_rng(0).standard_normal(40)


def quiet_fit(*arguments, **options):
    return fit(*arguments, progress=False, **options)


def polynomial():
    return approx.Legendre([0, 0, 0], interval=(-1, 1))


@pytest.mark.parametrize("method", METHODS)
def test_weighted_penalized_partial_data_solve_the_normal_equations(method):
    f, sigma, seen = polynomial(), 0.1 * (2 + X), np.arange(40) % 3 > 0
    halves = [
        Measurement(
            lambda part=part: f(X[part]),
            np.where(seen, DATA, np.nan)[part],
            sigma=sigma[part],
            where=seen[part],
        )
        for part in (slice(25), slice(25, 40))
    ]
    result = quiet_fit(f, halves, penalties=Tikhonov(f, 2), method=method)
    weighted = DESIGN.T * seen / sigma**2
    covariance = np.linalg.inv(weighted @ DESIGN + 2 * np.diag([1, 3, 7]))
    errors = np.sqrt(covariance.diagonal())
    assert result.converged
    assert result.fitted is f
    assert (abs(f.coeffs.detach().numpy() - covariance @ weighted @ DATA) < 0.2 * errors).all()
    np.testing.assert_allclose(result.errors["coeffs"], errors)
    np.testing.assert_allclose(
        result.uncertainty(lambda: f(X)) ** 2, (DESIGN @ covariance @ DESIGN.T).diagonal()
    )
    assert (np.diff(result.history) < 0).all()


def test_without_sigma_the_noise_is_estimated():
    f = polynomial()
    result = quiet_fit(f, Measurement(lambda: f(X), DATA))
    variance = np.linalg.lstsq(DESIGN, DATA)[1] / (40 - 3)
    np.testing.assert_allclose(
        result.errors["coeffs"] ** 2, variance * np.linalg.inv(DESIGN.T @ DESIGN).diagonal()
    )


def test_one_prediction_in_several_parts():
    a, b = Scalar(0.0), Scalar(0.0)
    data = ([1.0, 3.0], np.ma.array([5.0, 99.0], mask=[False, True]))
    result = quiet_fit([a, b], Measurement(lambda: (a.expand(2), b.expand(2)), data, sigma=(2, 0.5)))
    assert [a.item(), b.item()] == pytest.approx([2, 5])
    assert [error.item() for error in result.errors.values()] == pytest.approx([2**0.5, 0.5])


@pytest.mark.parametrize("method", METHODS)
def test_bounds_hold_at_every_trial(method):
    a, b = Scalar(0.5, bounds=(0.25, 1)), Scalar(1.0)

    def predict():
        assert 0.25 <= a <= 1
        return torch.stack([a, a + b])

    result = quiet_fit({"a": a, "b": b}, Measurement(predict, [-1, 2], sigma=0.01), method=method)
    assert [a.item(), b.item()] == pytest.approx([0.25, 1.75], abs=5e-3)
    assert result.converged
    assert "a is at its bound" in str(result)
    assert copy.deepcopy(a).bounds == (0.25, 1)


@pytest.mark.parametrize("method", METHODS)
def test_a_diverging_trial_shortens_the_step(method):
    """u' = k u^2 from 1 blows up before t = 1 if k > 1."""
    k, rod, failures = Scalar(0.7), Grid.rod(3), []

    def predict():
        try:
            return evolve(rod, lambda t, u: k * u**2, 1, [1.0], tol=1e-3)[0]
        except SolveError:
            failures.append(k.item())
            raise

    result = quiet_fit(k, Measurement(predict, [20.0] * 3, sigma=0.2), method=method, learning_rate=1)
    assert failures
    assert result.converged
    assert k.item() == pytest.approx(0.95, abs=2e-3)


@pytest.mark.parametrize("method", METHODS)
def test_a_nan_trial_shortens_the_step(method):
    a = Scalar(1.0)
    quiet_fit(a, Measurement(lambda: (a - 0.9).log(), -5.0, sigma=0.01), method=method)
    assert a.item() == pytest.approx(0.9 + math.exp(-5), abs=1e-4)


def test_exact_data_and_unknowns_in_si_units():
    rod, D, height = Grid.rod(12, interval=(0, 1e-3)), Scalar(1e-9), Scalar(3e4)

    def predict(D=D, height=height):
        return evolve(rod, lambda t, u: D * rod.laplacian(u), height * rod.x**2, [10, 30], dirichlet=0)

    result = quiet_fit([D, height], Measurement(predict, predict(7e-9, 1e6)))
    assert result.converged
    assert result.determined
    assert [D.item() / 7e-9, height.item() / 1e6] == pytest.approx([1, 1], rel=1e-6)


@pytest.mark.parametrize("sigma", [0.1, None])
@pytest.mark.parametrize(("start", "unit"), [(1, 1e8), (0, 1e13), (0, 1e-13), (1e-12, 1)])
def test_a_start_that_is_off_by_many_powers_of_ten(start, unit, sigma):
    a, b, x = Scalar(start), Scalar(1.0), torch.tensor(X + 1)
    data = DATA - 0.5 * DESIGN[:, 2]
    result = quiet_fit([a, b], Measurement(lambda: a * unit * x + b, data, sigma=sigma))
    line, covariance = np.polyfit(X + 1, data, 1, w=np.full(40, 10), cov="unscaled" if sigma else True)
    assert not result.notices
    assert [a.item() * unit, b.item()] == pytest.approx(line, abs=1e-3)
    assert [result.errors["0"] * unit, result.errors["1"]] == pytest.approx(
        covariance.diagonal() ** 0.5, 1e-3
    )


@pytest.mark.parametrize("method", METHODS)
def test_a_tensor_computed_before_the_fit_is_refused(method):
    a, b = Scalar(1.0), Scalar(0.0)
    stale = a.exp()
    with pytest.raises(ValueError, match="computed beforehand from the unknown a"):
        quiet_fit({"a": a, "b": b}, Measurement(lambda: stale * torch.tensor(X) + b, DATA), method=method)
    assert [a.item(), b.item()] == [1, 0]


def test_a_view_of_an_unknown_follows_it():
    f = polynomial()
    first = f.coeffs[0]
    quiet_fit(f, Measurement(lambda: first.expand(40), DATA))
    assert first.item() == pytest.approx(DATA.mean())


def test_a_last_short_step_needs_no_solve():
    f, calls, data = polynomial(), [], np.exp(DESIGN @ [1, -1, 0.5]) + (DATA - DESIGN @ [1, -2, 0.5]) / 5
    result = quiet_fit(
        f, Measurement(lambda: calls.append(f.coeffs.tolist()) or f(X).exp(), data, sigma=0.02)
    )
    exact = least_squares(lambda c: (np.exp(DESIGN @ c) - data) / 0.02, [1, -1, 0.5], ftol=1e-14)
    assert f.coeffs.tolist() not in calls
    assert (abs(f.coeffs.detach().numpy() - exact.x) < 0.02 * result.errors["coeffs"].numpy()).all()
    assert result.history[-1] == pytest.approx(exact.cost, abs=0.01)


def test_standard_errors_match_the_scatter_over_repeated_noise():
    x, noise, scores = torch.tensor(X + 1), np.random.default_rng(1).normal(0, 0.02, (100, 40)), []
    for row in noise:
        a, k = Scalar(1.0), Scalar(1.0)
        result = quiet_fit(
            [a, k], Measurement(lambda a=a, k=k: a * (-k * x).exp(), 2 * (-3 * x).exp().numpy() + row)
        )
        scores.append([(a.item() - 2) / result.errors["0"], (k.item() - 3) / result.errors["1"]])
    np.testing.assert_allclose(np.mean(np.square(scores), axis=0) ** 0.5, 1, atol=0.2)


def test_only_the_chosen_parameters_move():
    line = nn.Linear(1, 1).double()
    weight = line.weight.item()
    quiet_fit(line.bias, Measurement(lambda: Pointwise(line, stack=True)(torch.tensor(X)), DATA))
    assert [line.weight.item(), line.bias.item()] == pytest.approx([weight, DATA.mean()])


def test_a_large_network_falls_back_on_gradients(capsys):
    network = approx.MLP(1, width=48, depth=2, key=0)
    result = fit(
        network,
        Measurement(lambda: network(X), DATA, sigma=0.1),
        penalties=Tikhonov(network, 0.1),
        iterations=100,
    )
    assert "lbfgs" in capsys.readouterr().err
    assert result.misfit < 1
    assert result.errors["biases.0"].isnan().all()
    assert "not checked" in str(result)


def test_it_says_when_only_a_product_is_determined():
    a, b, c = Scalar(-1.0), Scalar(3.0), Scalar(1.0)
    result = quiet_fit(
        {"a": a, "b": b, "c": c}, Measurement(lambda: a * b * torch.tensor(X) + c, DATA, sigma=0.3)
    )
    assert result.converged
    assert not result.determined
    assert "do not determine" in result.notices[0]
    assert "(a, b)" in result.notices[0]
    assert [error.isinf() for error in result.errors.values()] == [True, True, False]
    assert result.uncertainty(lambda: a * b).item() == pytest.approx(0.3 / np.linalg.norm(X))


def test_it_says_when_a_mirror_image_fits_as_well():
    a = Scalar(1e-3)
    result = quiet_fit({"a": a}, Measurement(lambda: a**2, 4.0, sigma=1e-3))
    assert a.item() == pytest.approx(2, rel=1e-4)
    assert not result.determined
    assert "a = -2," in result.notices[0]


def test_it_says_when_two_unknowns_can_be_exchanged():
    a, b, x = Scalar(1.0), Scalar(1.0001), torch.tensor(X + 1)
    data = (-0.5 * x).exp() + (-3 * x).exp()
    result = quiet_fit([a, b], Measurement(lambda: (-a * x).exp() + (-b * x).exp(), data, sigma=1e-3))
    assert sorted([a.item(), b.item()]) == pytest.approx([0.5, 3], rel=1e-3)
    assert "another one, with unknowns[" in result.notices[0]


def test_it_says_when_an_unknown_has_no_effect():
    a, unused = Scalar(1.0), Scalar(1.0)
    assert not quiet_fit([a, unused], Measurement(lambda: a * torch.tensor(X), DATA)).determined
    assert "No prediction responds" in str(
        quiet_fit(a, Measurement(lambda: a.item() * torch.tensor(X), DATA))
    )


def test_it_says_when_the_model_is_wrong():
    a = Scalar(1.0)
    assert "times what sigma explains" in str(
        quiet_fit(a, Measurement(lambda: a.expand(40), DATA, sigma=0.1))
    )


@pytest.mark.parametrize("method", METHODS)
def test_it_says_when_it_did_not_converge(method):
    f = polynomial()
    result = quiet_fit(
        f, Measurement(lambda: f(X).exp(), np.exp(DATA), sigma=0.1), method=method, iterations=2
    )
    assert not result.converged
    assert "did not converge" in str(result)


def test_an_interrupted_fit_keeps_its_best_values():
    a, seen = Scalar(1.0), []

    def predict():
        seen.append(a.item())
        if len(seen) == 3:
            raise KeyboardInterrupt
        return a.clone()

    with pytest.raises(KeyboardInterrupt):
        quiet_fit(a, Measurement(predict, 100.0))
    assert a.item() == seen[1] != seen[2]


F = polynomial()
GOOD = Measurement(lambda: F(X), DATA)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Measurement(F, [1, math.nan]), "data holds NaN"),
        (lambda: Measurement(F, [[1, 2], [3]]), "data must be a number or an array"),
        (lambda: Measurement(F, np.array([1j])), "data must be real"),
        (lambda: quiet_fit(F, GOOD, penalties=0.1), "penalties must be"),
        (lambda: quiet_fit(F, GOOD).uncertainty(lambda: F(X).detach()), "from the unknowns"),
        (lambda: Measurement(F, []), "no measured entry"),
        (lambda: Measurement(F(X), DATA), "predict must be a function"),
        (lambda: Measurement(F, DATA, sigma=0), "sigma must be positive"),
        (lambda: Measurement(F, DATA, sigma=[1, 2]), "sigma has shape"),
        (lambda: Measurement(F, DATA, where=[0, 1]), "mask of booleans"),
        (lambda: Scalar(1, bounds=(2, 1)), "is empty"),
        (lambda: Scalar(3, bounds=(0, 1)), "within the bounds"),
        (lambda: Tikhonov(F, -1), "strength"),
        (lambda: Tikhonov(F, weights=[1, 2]), "weights has shape"),
        (
            lambda: quiet_fit(F, Measurement(lambda: F(X), DATA[:, None])),
            r"shape \(40,\), but data has \(40, 1\)",
        ),
        (lambda: quiet_fit(F, Measurement(lambda: {"u": F(X)}, DATA)), "one tensor"),
        (lambda: quiet_fit(F, Measurement(lambda: F(X).log(), DATA)), "at the starting values"),
        (lambda: quiet_fit(F, [GOOD, Measurement(F, DATA, sigma=1)]), "all measurements or for none"),
        (lambda: quiet_fit(F, GOOD, penalties=Tikhonov(polynomial())), "not among the unknowns"),
        (lambda: quiet_fit(F, GOOD, method="newton"), "method must be"),
        (lambda: quiet_fit(0.1, GOOD), "must be a module"),
        (lambda: quiet_fit(nn.Linear(1, 1), GOOD), r"\.double\(\)"),
        (lambda: quiet_fit(polynomial().requires_grad_(False), GOOD), "nothing to fit"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
