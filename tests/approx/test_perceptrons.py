import pytest
import torch
from numpy.testing import assert_allclose

from drumhead import approx

X = torch.linspace(-2, 2, 41, dtype=float)


def scrambled(network):
    torch.manual_seed(0)
    for parameter in network.requires_grad_(False).parameters():
        parameter.add_(3 * torch.randn_like(parameter))
    return network


@pytest.mark.parametrize("activation", ["softplus", "relu"])
@pytest.mark.parametrize("depth", [1, 3])
def test_icnn_is_convex_for_any_weights(activation, depth):
    network = scrambled(approx.ICNN(3, width=8, depth=depth, key=0, activation=activation))
    a, b = 3 * torch.randn(2, 2000, 3, dtype=float)
    gap = (network(a) + network(b)) / 2 - network((a + b) / 2)
    assert gap.min() > -1e-7
    assert gap.max() > 0.1


@pytest.mark.parametrize("activation", ["tanh", "softplus"])
def test_monotone_mlp_keeps_its_signs_for_any_weights(activation):
    network = approx.MonotoneMLP(3, width=16, depth=2, key=0, monotone_in=(1, -1, 0), activation=activation)
    network = scrambled(network)
    x = (3 * torch.randn(2000, 3, dtype=float)).requires_grad_()
    rising, falling, free = torch.autograd.grad(network(x).sum(), x)[0].T
    assert rising.min() >= 0 >= falling.max()
    assert free.min() < 0 < free.max()


@pytest.mark.parametrize(
    ("family", "target"),
    [
        (approx.MLP, torch.sin(2 * X)),
        (approx.ICNN, (X - 0.5) ** 2),
        (approx.MonotoneMLP, X + torch.tanh(4 * X)),
    ],
)
def test_each_network_learns_a_function_of_its_kind(family, target, misfit):
    assert misfit(family(1, width=8, depth=1, key=0), [X], target) < 0.03


def test_several_inputs_are_arguments_or_a_last_axis():
    network = approx.MLP(2, 3, width=4, depth=1, key=0)
    assert network(X, 0.5).shape == (41, 3)
    assert torch.equal(network(X, -X), network(torch.stack([X, -X], dim=-1)))


@pytest.mark.parametrize(
    ("fn", "expected"),
    [
        ("even", 1 + 3 * X**2),
        ("odd", 4 * X),
        ("exp", (1 + 4 * X + 3 * X**2).exp()),
        ("softplus", (1 + 4 * X + 3 * X**2).exp().log1p()),
        ("abs", (1 + 4 * X + 3 * X**2).abs()),
        ("square", (1 + 4 * X + 3 * X**2) ** 2),
        (torch.neg, -1 - 4 * X - 3 * X**2),
    ],
)
def test_transforms(fn, expected):
    assert_allclose(
        approx.Transform(approx.MonomialExpansion([1, 4, 3]), fn)(X).detach(), expected, atol=1e-8
    )
