import numpy as np
import pytest
import torch

from drumhead import Curve, Domain
from drumhead.inference import Grid

L_SHAPE = [(0, 0), (2, 0), (2, 1), (1, 1), (1, 2), (0, 2)]
GRIDS = {
    "rod": lambda: Grid.rod(20, interval=(0, 3)),
    "graded rod": lambda: Grid.rod(3 * np.linspace(0, 1, 300) ** 2),
    "rectangle": lambda: Grid.rectangle((9, 14), bounds=((0, 2), (0, 1.5))),
    "mesh": lambda: Grid.mesh(L_SHAPE, size=0.2),
}


@pytest.fixture(params=GRIDS)
def grid(request):
    return GRIDS[request.param]()


def random_fields(grid, count):
    return torch.tensor(np.random.default_rng(0).uniform(1, 2, (count, *grid.shape)))


def test_weights_sum_to_the_measure(grid):
    assert grid.integral(torch.ones(grid.shape)).item() == pytest.approx(3)


def test_flux_is_conservative_symmetric_and_dissipative(grid):
    diffusivity, u, v = random_fields(grid, 3)
    size = -grid.integral(u * grid.div_flux(diffusivity, u))
    assert size > 0
    assert abs(grid.integral(grid.div_flux(diffusivity, u))) < 1e-12 * size
    one, other = (grid.integral(p * grid.div_flux(diffusivity, q)) for p, q in [(u, v), (v, u)])
    assert abs(one - other) < 1e-12 * size


def test_constant_diffusivity_gives_the_laplacian(grid):
    u = random_fields(grid, 2)
    for constant in (2.0, torch.tensor(2.0), torch.full(grid.shape, 2.0), np.full(grid.shape, 2.0)):
        torch.testing.assert_close(grid.div_flux(constant, u), 2 * grid.laplacian(u))


def test_sensors_read_linear_fields_exactly(grid):
    places = np.array([[0.0, 0.0], [0.31, 0.77], [2.0, 0.5], [1.0, 1.0]])[:, : len(grid.bounds)]
    slope = np.array([2.0, 3.0])[: len(grid.bounds)]
    np.testing.assert_allclose(
        grid.sensors(places)(1 + grid.points @ torch.tensor(slope)), 1 + places @ slope
    )


def test_a_sensor_on_a_curved_edge_is_inside():
    disc = Grid.mesh(Domain(Curve.arc((0, 0), 1)), size=0.3)
    assert disc.sensors([[np.cos(1), np.sin(1)]])(disc.x).item() == pytest.approx(np.cos(1))


def test_flux_converges_at_second_order():
    errors = []
    for nodes in (17, 33):
        grid = Grid.rectangle((nodes, 2 * nodes - 1))
        u = torch.sin(grid.x + 2 * grid.y)
        exact = grid.x.exp() * (torch.cos(grid.x + 2 * grid.y) - 5 * u)
        errors.append((grid.div_flux(grid.x.exp(), u) - exact)[~grid.boundary].abs().max())
    assert (errors[0] / errors[1]).log2().item() == pytest.approx(2, abs=0.1)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Grid.rod(8, interval=(1, 1)), "interval .* is empty"),
        (lambda: Grid.rod([0, 2, 1]), "nodes must be sorted"),
        (lambda: Grid.rod(2), "at least 3"),
        (lambda: Grid.rectangle((4000, 4000)), "limit"),
        (lambda: Grid.mesh(L_SHAPE, size=1e-5), "limit"),
        (lambda: Grid.rod(8).laplacian(torch.zeros(9)), r"u has shape \(9,\)"),
        (lambda: Grid.rod(8).div_flux(torch.ones(7), torch.zeros(8)), "diffusivity has shape"),
        (lambda: Grid.rod(8).sensors([1.1]), "outside"),
        (lambda: Grid.mesh(L_SHAPE, size=0.5).sensors([[1.5, 1.5]]), r"\[1.5, 1.5\] lies outside"),
    ],
)
def test_bad_input_is_named(build, message):
    with pytest.raises(ValueError, match=message):
        build()
