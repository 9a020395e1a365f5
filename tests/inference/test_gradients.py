"""Derivatives of `evolve`, against finite differences and closed forms."""

import numpy as np
import pytest
import torch
from torch import nn

from drumhead import approx
from drumhead.inference import Dirichlet, Grid, Scalar, evolve, sensitivity, stepping
from drumhead.inference.objective import jacobian
from drumhead.inference.unknowns import Unknowns

GRIDS = {
    "small rod": lambda: Grid.rod(12),
    "rod": lambda: Grid.rod(110),
    "rectangle": lambda: Grid.rectangle((11, 12)),
    "mesh": lambda: Grid.mesh([(0, 0), (1, 0), (1, 0.5), (0.5, 0.5), (0.5, 1), (0, 1)], size=0.08),
}
TIMES = [0.0, 0.03, 0.1]


def everything_learnable(grid, tol):
    diffusivity = approx.Legendre([-2, 0.5, -0.2], transform=lambda u, p: p.exp())
    inlet = approx.CubicHermite([0, 0.05, 0.1], [1, 0.7, 0.9], [0, 1, 0])
    height, growth = Scalar(0.5), Scalar(3.0)

    def solve():
        return evolve(
            grid,
            lambda t, u: grid.div_flux(diffusivity(u), u) + growth * u * (1 - u),
            1 - height * grid.x**2,
            TIMES,
            dirichlet=Dirichlet(inlet, where=grid.x == 0),
            tol=tol,
        )

    return solve, Unknowns([diffusivity, inlet, height, growth])


@pytest.mark.parametrize("name", GRIDS)
def test_gradients_match_finite_differences(gradient_gap, name):
    solve, unknowns = everything_learnable(GRIDS[name](), 1e-7)
    assert gradient_gap(solve, unknowns.tensors) < 1e-5


@pytest.mark.parametrize("name", GRIDS)
def test_the_tangent_is_the_transpose_of_the_adjoint(name):
    solve, unknowns = everything_learnable(GRIDS[name](), 1e-4)
    u = solve().flatten()
    by_columns, by_rows = jacobian(u, unknowns)[-4:], jacobian(u[-4:], unknowns)
    assert abs(by_columns - by_rows).max() < 1e-6 * abs(by_rows).max()


@pytest.mark.parametrize(
    ("module", "name"), [(stepping, "_KEPT_BYTES"), (sensitivity, "_ITERATIONS"), (sensitivity, "_LARGE")]
)
@pytest.mark.parametrize("grid", ["rod", "mesh"])
def test_all_routes_give_the_same_gradient(monkeypatch, grid, module, name):
    solve, unknowns = everything_learnable(GRIDS[grid](), 1e-3)
    usual = jacobian(solve().sum()[None], unknowns)
    monkeypatch.setattr(module, name, 0)
    np.testing.assert_allclose(jacobian(solve().sum()[None], unknowns), usual, rtol=1e-4)


def test_gradients_of_coupled_fields(gradient_gap):
    rod = Grid.rod(20)
    rate = approx.SparseLegendre(intervals=((0, 1), (250, 350)), degree=2, coeffs=[3, 1, 1, 0.2, 0.3, 0.1])

    def reactor(t, c, T):
        burnt = rate(c, T) * c
        return {"c": 0.1 * rod.laplacian(c) - burnt, "T": rod.div_flux(0.1 + c, T) + 50 * burnt}

    def solve():
        fields = evolve(rod, reactor, {"c": 1 - rod.x / 2, "T": 300}, TIMES, dirichlet={"T": 300}, tol=1e-7)
        return fields["c"] + fields["T"] / 100

    assert gradient_gap(solve, [rate.coeffs]) < 1e-5


@pytest.mark.parametrize(
    "term",
    [
        lambda rod, u: -1e-3 * rod.laplacian(rod.laplacian(u)),
        lambda rod, u: u.flip(-1) ** 2,
        lambda rod, u: u.mean() * u,
    ],
    ids=["second neighbours", "whole field", "one field at a time"],
)
def test_gradients_with_wider_coupling(gradient_gap, term):
    rod, strength = Grid.rod(16), Scalar(2.0)

    def solve():
        return evolve(
            rod, lambda t, u: 0.1 * rod.laplacian(u) + strength * term(rod, u), rod.x**2, TIMES, tol=1e-7
        )

    assert gradient_gap(solve, [strength]) < 1e-5


def test_gradients_of_a_whole_field_closure_on_a_larger_grid(gradient_gap):
    rod, strength = Grid.rod(120), Scalar(2.0)

    def rate(t, u):
        return 0.1 * rod.laplacian(u) + strength * u * rod.integral(u)[..., None]

    assert gradient_gap(lambda: evolve(rod, rate, rod.x**2, TIMES, tol=1e-7), [strength]) < 1e-5


def test_a_leak_between_rows_is_found_behind_a_zero_coefficient():
    rod, strength = Grid.rod(5), Scalar(0.0)
    evolve(rod, lambda t, u: 1 + strength * u.mean() * t, 0, [1])[0, 0].backward()
    assert strength.grad.item() == pytest.approx(1 / 3)


def test_gradients_survive_a_rebound_closure():
    rod, total = Grid.rod(5), 0
    start = nn.Parameter(torch.ones((), dtype=torch.float64))
    for decay in (1, 2):
        total = total + evolve(rod, lambda t, u: -decay * u, start, [1], tol=1e-7)[0, 0]  # noqa: B023
    total.backward()
    assert start.grad.item() == pytest.approx(np.exp(-1) + np.exp(-2), rel=1e-6)


def test_second_derivatives_are_refused_rather_than_wrong():
    decay = Scalar(1.0)
    u = evolve(Grid.rod(5), lambda t, u: -decay * u, 1, [1])
    (slope,) = torch.autograd.grad(u.sum(), decay, create_graph=True)
    with pytest.raises(NotImplementedError, match="first derivatives"):
        slope.backward()
