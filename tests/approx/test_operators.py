import math

import pytest
import torch
from torch.testing import assert_close

from drumhead import approx


def waves(count, x, seed):
    """Random smooth functions, and their antiderivatives from 0."""
    amplitudes = torch.randn(count, 2, dtype=float, generator=torch.Generator().manual_seed(seed))
    k = math.pi * torch.tensor([[0.5], [1.0]], dtype=float)
    return amplitudes @ torch.cos(k * x), amplitudes @ (torch.sin(k * x) / k)


@pytest.mark.parametrize(("name", "iterations"), [("DeepONet", 300), ("FNO1d", 100)])
def test_an_operator_learns_the_antiderivative(name, iterations, misfit):
    x = torch.linspace(0, 1, 16, dtype=float)
    if name == "DeepONet":
        operator, where = approx.DeepONet(16, 1, width=12, depth=1, key=0), [x]
    else:
        operator, where = approx.FNO1d(modes=3, width=6, depth=2, key=0), []
    (fields, integrals), (unseen, expected) = waves(60, x, 0), waves(20, x, 1)
    misfit(operator, [fields, *where], integrals, iterations=iterations)
    assert (operator(unseen, *where) - expected).norm() < 0.1 * expected.norm()


def test_an_fno_is_the_same_operator_on_a_finer_grid(cells):
    operator = approx.FNO2d(modes=(2, 3), width=4, depth=2, key=0)
    coarse, fine = (operator(torch.sin(6 * cells(n, 2 * n).points).sum(-1)) for n in (16, 48))
    assert (coarse - fine[1::3, 1::3]).abs().max() < 0.02 * coarse.std()


def test_channels_are_arguments_or_a_last_axis():
    operator = approx.FNO1d(modes=2, width=3, depth=1, key=0, in_channels=2, out_channels=3)
    u = torch.linspace(0, 1, 8)
    assert operator(u, -u).shape == (8, 3)
    assert_close(operator(u, -u), operator(torch.stack([u, -u], dim=-1)))


def test_deeponet_reads_a_field_on_a_rectangle(cells):
    operator, points = approx.DeepONet(12, 2, width=4, depth=1, key=0), cells(3, 4).points
    u = points.sum(-1)
    assert_close(operator(u, points), operator(u.flatten(), points.view(12, 2)).view(3, 4))


def test_an_fno_refuses_other_than_a_uniform_grid_of_its_dimension(cells):
    operator = approx.FNO1d(modes=3, width=2, depth=1, key=0)
    operator.check_domain(cells(8))
    with pytest.raises(ValueError, match="uniform"):
        operator.check_domain(cells(8, uniform=False))
    with pytest.raises(ValueError, match="dimension 2"):
        operator.check_domain(cells(8, 8))
