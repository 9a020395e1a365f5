import math

import pytest
import torch
from torch.testing import assert_close

from drumhead import approx

X = torch.linspace(0, 1, 40, dtype=float)


def test_fourier_features_can_fit_a_ramp(misfit):
    network = approx.FourierFeatureNet(1, n_frequencies=2, width=5, depth=1, key=0, bounds=[(0, 1)])
    assert misfit(network, [X], X, iterations=50) < 0.01


@pytest.mark.parametrize(
    ("family", "target"), [(approx.SIREN, (20 * X).sin()), (approx.WIRE, (40 * X - 20).tanh())]
)
def test_the_defaults_fit_a_wave_and_a_front(family, target, misfit):
    assert misfit(family(1, key=0, bounds=[(0, 1)]), [X], target, iterations=50) < 0.02


@pytest.mark.parametrize(
    ("family", "activation"),
    [
        (approx.SIREN, lambda z: (30 * z).sin()),
        (approx.WIRE, lambda z: (20 * z).cos() * (-((10 * z) ** 2)).exp()),
    ],
)
def test_one_hidden_layer_follows_the_formula(family, activation):
    module = family(1, depth=1, key=0)
    (first, last), (inner, outer) = module.network.weights, module.network.biases
    assert_close(module(X), activation(X[:, None] * first.T + inner) @ last[0] + outer)


def test_siren_starts_from_the_published_ranges():
    first, *later = approx.SIREN(2, width=200, key=0).network.weights
    assert first.abs().max().item() == pytest.approx(1 / 2, rel=0.03)
    for weights in later:
        assert weights.abs().max().item() == pytest.approx(math.sqrt(6 / 200) / 30, rel=0.03)


@pytest.mark.parametrize("family", [approx.FourierFeatureNet, approx.SIREN, approx.WIRE])
def test_from_domain_maps_the_bounds_and_the_transform_sees_the_position(family, cells):
    plate, unit = cells(4, 3, bounds=[(2, 6), (-1, 0)]), cells(4, 3, bounds=[(-1, 1)] * 2)
    network = family.from_domain(plate, key=0, transform=lambda x, raw: x[..., 0] * raw.exp())
    assert_close(network(plate.points), plate.points[..., 0] * family(2, key=0)(unit.points).exp())
    assert_close(network(plate.points[1, 2]), network(plate.points)[1, 2])


def test_on_a_line_the_last_axis_is_optional():
    network = approx.SIREN(1, key=0, out_size=2)
    assert network(X).shape == (40, 2)
    assert_close(network(X), network(X[:, None]))
    assert_close(network(0.0), network(X)[0])
