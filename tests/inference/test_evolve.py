import math

import numpy as np
import pytest
import torch
from scipy.integrate import solve_ivp

from drumhead import approx
from drumhead.inference import Dirichlet, Grid, Scalar, SolveError, evolve

ROD = Grid.rod(33)
TIMES = [0.02, 0.05, 0.1]


def heat(grid, diffusivity=0.3):
    return lambda t, u: diffusivity * grid.laplacian(u)


@pytest.mark.parametrize("tol", [1e-3, 1e-6, 1e-9])
def test_a_sine_decays_at_the_rate_of_the_stencil(tol):
    rate = 0.3 * (64 * math.sin(math.pi / 64)) ** 2
    u = evolve(ROD, heat(ROD), torch.sin(math.pi * ROD.x), [0, 0.5, 2], dirichlet=0, tol=tol)
    exact = np.exp(-rate * np.array([0, 0.5, 2]))[:, None] * np.sin(np.pi * ROD.x.numpy())
    assert abs(u.numpy() - exact).max() < tol


@pytest.mark.parametrize("tol", [1e-3, 1e-4, 1e-7])
@pytest.mark.parametrize(
    ("rate", "left"),
    [
        (lambda t, x, u, div: div(1e-3, u) + 40 * u * (1 - u), lambda t: 1.0),
        (lambda t, x, u, div: div(0.01 + u**2, u), lambda t: 0.5 + 0.5 * np.cos(30 * t)),
    ],
    ids=["front", "driven"],
)
def test_the_error_follows_tol(finite_differences, rate, left, tol):
    times, initial = [0.1, 0.4], lambda x: 1.0 * (x < 0.2)
    exact = finite_differences(
        rate, initial, times, nodes=33, refine=1, left=left, rtol=tol / 1e3, atol=1e-14
    )
    held = [Dirichlet(0), Dirichlet(lambda t: left(t.numpy()), where=ROD.x == 0)]
    u = evolve(
        ROD, lambda t, u: rate(t, ROD.x, u, ROD.div_flux), initial(ROD.x), times, dirichlet=held, tol=tol
    )
    assert abs(u.numpy() - exact).max() < 10 * tol  # the front amplifies each step's error


def test_exponential_diffusivity_reaches_its_steady_state():
    u = evolve(ROD, lambda t, u: ROD.div_flux(u.exp(), u), 0, [20], dirichlet=ROD.x)
    assert (u[0] - torch.log(1 + (math.e - 1) * ROD.x)).abs().max() < 1e-4


def test_the_porous_medium_equation_follows_barenblatt():
    rod = Grid.rod(201, interval=(-5, 5))

    def exact(t):
        return (1 - rod.x**2 / (6 * t ** (2 / 3))).clamp(min=0) / t ** (1 / 3)

    u = evolve(rod, lambda t, u: rod.div_flux(u, u), exact(1), [4], start=1, tol=1e-3)[0]
    assert rod.integral((u - exact(4)).abs()) < 2e-3
    assert rod.integral(u).item() == pytest.approx(rod.integral(exact(1)).item(), rel=1e-9)


def test_a_mesh_converges_to_the_decay_of_the_square():
    errors = []
    for size in (0.1, 0.05):
        mesh = Grid.mesh([(0, 0), (1, 0), (1, 1), (0, 1)], size=size)
        mode = torch.sin(math.pi * mesh.x) * torch.sin(math.pi * mesh.y)
        u = evolve(mesh, heat(mesh), mode, [0.1], dirichlet=0)[0]
        errors.append(mesh.integral((u - math.exp(-0.06 * math.pi**2) * mode) ** 2).sqrt())
    assert errors[1] < min(errors[0] / 3, 1e-3)


def test_stiff_kinetics_of_very_different_sizes():
    """Robertson's reactions, whose second species never exceeds 4e-5."""

    def kinetics(t, a, b, c):
        return {"a": -0.04 * a + 1e4 * b * c, "b": 0.04 * a - 1e4 * b * c - 3e7 * b**2, "c": 3e7 * b**2}

    times = [0.4, 40, 4e5]
    exact = solve_ivp(
        lambda t, y: [*kinetics(t, *y).values()], (0, 4e5), [1, 0, 0], "LSODA", times, rtol=1e-9, atol=1e-14
    )
    fields = evolve(Grid.rod(3), kinetics, {"c": 0, "a": 1, "b": 0}, times)
    for name, values in zip("abc", exact.y, strict=True):
        assert abs(fields[name][:, 1].numpy() - values).max() < 2e-4 * values.max()


def test_units_and_offsets_do_not_matter():
    bump = ROD.x * (1 - ROD.x)
    plain = evolve(ROD, heat(ROD), bump, TIMES, dirichlet=0)
    chip = Grid.rod(33, interval=(0, 1e-6))
    scaled = evolve(chip, heat(chip, 0.3e-3), 300 + 1e-2 * bump, np.multiply(TIMES, 1e-9), dirichlet=300)
    assert (100 * (scaled - 300) - plain).abs().max() < 1e-8


def test_a_field_can_start_as_a_high_power_of_time():
    assert evolve(ROD, lambda t, u: 7 * t**6, 0, [1])[0, 0].item() == pytest.approx(1, abs=1e-4)


def test_steps_land_on_the_knots_of_a_brief_pulse():
    pulse = approx.PiecewiseConstant([0, 0.3, 0.301, 1], [0, 1000, 0])
    u = evolve(ROD, lambda t, u: pulse(t), 0, [0.1 + 0.2, 1])
    np.testing.assert_allclose(u[:, 0].detach(), [0, 1], atol=1e-10)


def test_a_rate_may_branch_on_time():
    u = evolve(ROD, lambda t, u: 1000.0 if 0.3 <= t < 0.301 else 0.0, 0, [1], jumps=[0.3, 0.301])
    assert u[0, 0].item() == pytest.approx(1, abs=1e-10)


@pytest.mark.parametrize("pick", [lambda u: u.mean(), lambda u: u[0], lambda u: u[-1], lambda u: u.max()])
def test_a_rate_written_for_one_field_is_not_batched(pick):
    u = evolve(ROD, lambda t, u: -pick(u), 1, [1], tol=1e-6)
    assert u[0, 7].item() == pytest.approx(math.exp(-1), abs=1e-6)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_condition_on_the_whole_field_is_not_batched(sign):
    """The rate is 1 until u reaches 1, and k u from then on."""
    k = Scalar(1.0)
    u = evolve(Grid.rod(3), lambda t, u: k * u if sign * u.mean() > 1 else sign, 0, [1, 2], tol=1e-6)
    u[1, 0].backward()
    assert k.grad.item() == pytest.approx(sign * math.e, rel=1e-3)


@pytest.mark.parametrize("rate", [lambda t, u: u**2, lambda t, u: -1 / u, lambda t, u: (-u).sqrt()])
def test_divergence_is_an_error(rate):
    with pytest.raises(SolveError, match="diverges"):
        evolve(Grid.rod(3), rate, 1, [2])


def test_modules_may_refuse_the_grid():
    graded = Grid.rod(ROD.x**2)
    operator = approx.Transform(approx.FNO1d(modes=3, width=4, depth=1, key=0), "softplus")
    with pytest.raises(ValueError, match="uniform grid"):
        evolve(graded, lambda t, u: graded.div_flux(operator(u), u), graded.x, TIMES)
    basis = approx.KLBasis.from_domain(ROD, length_scale=0.25, n_modes=3)
    with pytest.raises(ValueError, match="another domain"):
        evolve(graded, lambda t, u: graded.div_flux(basis.k(), u), graded.x, TIMES)


def test_whole_field_coupling_has_a_limit():
    rod = Grid.rod(3000)
    with pytest.raises(ValueError, match="couples distant nodes"):
        evolve(rod, lambda t, u: rod.integral(u)[..., None] - u, rod.x, TIMES)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"times": [0.2, 0.1]}, "times must be sorted"),
        ({"times": []}, "times must be a list"),
        ({"times": [-1, 1]}, "before start"),
        ({"initial": np.zeros(32)}, r"initial has shape \(32,\)"),
        ({"initial": math.nan}, "initial must be finite"),
        ({"rate": lambda t, u: u[1:]}, "the rate of u has shape"),
        ({"rate": lambda t, u: None}, "the rate of u must be a number .* None"),
        ({"initial": lambda x: x}, "initial must be a number or an array"),
        ({"initial": {}}, "no field"),
        ({"dirichlet": (0, 1)}, "dirichlet has shape"),
        ({"dirichlet": Dirichlet(0, where=[0, 32])}, "mask of booleans"),
        ({"dirichlet": Dirichlet(0, where=ROD.x > 1)}, "selects no node"),
        ({"initial": {"u": 0}, "dirichlet": {"v": 0}}, "dirichlet must be a dictionary"),
        ({"initial": {"u": 0}}, "rate must return a dictionary"),
        ({"tol": 0}, "tol must lie"),
    ],
)
def test_bad_input_is_named(changes, message):
    with pytest.raises(ValueError, match=message):
        evolve(**{"grid": ROD, "rate": heat(ROD), "initial": 0, "times": TIMES, **changes})


SQUARE = Grid.rectangle((5, 5))


@pytest.mark.parametrize(
    ("grid", "term"),
    [
        (SQUARE, lambda t, u: torch.gradient(u, spacing=0.25, dim=1)[0]),
        (SQUARE, lambda t, u: u.mean(1, keepdim=True)),
        (SQUARE, lambda t, u: u.roll(1, 1)),
        (Grid.rod(5), lambda t, u: u[1]),
        (Grid.rod(5), lambda t, u: torch.where(t > 0.2, u.mean(), 0)),
        (Grid.rod(3), lambda t, u: t.squeeze()),
    ],
    ids=["advection", "mean along y", "shift", "second node", "switched on later", "time without axes"],
)
def test_a_rate_that_counts_axes_from_the_left_is_not_batched(grid, term):
    """Each is zero on the flat initial state, and means something else on a batch."""
    source, k = grid.points.square().prod(-1), Scalar(1.0)

    def exact(k):
        def slope(t, u):
            return (source - k * term(torch.tensor(t), torch.tensor(u).view(grid.shape))).flatten()

        return solve_ivp(slope, (0, 1), np.zeros(source.numel()), rtol=1e-10, atol=1e-12).y[:, -1]

    u = evolve(grid, lambda t, u: source - k * term(t, u), 0, [1], jumps=[0.2], tol=1e-6).flatten()
    np.testing.assert_allclose(u.detach(), exact(1), atol=1e-5)
    u[-1].backward()
    assert k.grad.item() == pytest.approx((exact(1.001) - exact(0.999))[-1] / 0.002, abs=1e-4)


@pytest.mark.parametrize("grid", [ROD, SQUARE])
def test_a_rate_that_broadcasts_is_batched(grid):
    shapes, signal = [], approx.PiecewiseLinear([0, 1], [0, 1])

    def rate(t, u):
        shapes.append(u.shape)
        return grid.laplacian(u) + signal(t) - u.mean(-1, keepdim=True)

    evolve(grid, rate, grid.x, TIMES, dirichlet=signal)
    assert shapes.count(grid.shape) == 1


def test_a_solve_leaves_the_threads_as_they_were():
    torch.set_num_threads(2)
    evolve(ROD, heat(ROD), ROD.x, TIMES)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    assert threads == 2
