"""Each example of diff-soup's "Function approximation" page, and its sibling approximators.

Unless a test says otherwise, it recovers a known function from noisy data that SciPy's BDF made on a grid
three times finer.
"""

import numpy as np
import pytest
import torch
from scipy.integrate import solve_ivp
from torch import nn

from drumhead import approx
from drumhead.inference import Dirichlet, Grid, Measurement, Pointwise, Scalar, Tikhonov, evolve, fit

ROD = Grid.rod(32)
TIMES = np.linspace(0.02, 0.1, 5)
SIGMA = 1e-3
NOISE = SIGMA * np.random.default_rng(0).standard_normal((5, 32))
U = torch.linspace(0.1, 0.9, 20, dtype=torch.float64)  # the states that `arch` visits


def parabola(x):
    return x * (1 - x)


def arch(x):
    return 4 * x * (1 - x)


@pytest.fixture(scope="module")
def recover(finite_differences):
    def run(unknowns, model, truth, *, initial=arch, left=lambda t: 0.0, dirichlet=0, **options):
        data = finite_differences(truth, initial, TIMES, left=left) + NOISE
        rod = Measurement(
            lambda: evolve(ROD, model, initial(ROD.x), TIMES, dirichlet=dirichlet), data, sigma=SIGMA
        )
        result = fit(unknowns, rod, progress=False, **options)
        assert result.converged
        assert result.misfit < 1.1
        return result

    return run


def worst(fitted, true):
    """The largest error, as a share of how much the true function varies."""
    true = torch.as_tensor(true)
    return float((fitted.detach() - true).abs().max() / (true.max() - true.min()))


def cell_centered(finite_differences, unknown, diffusivity, truth):
    """The tutorial's own setting: 32 cells, the outer two pinned, and data from the same cells."""
    ends = (1 / 64, 63 / 64)
    rod = Grid.rod(32, interval=ends)
    data = finite_differences(lambda t, x, u, div: div(truth(u), u), parabola, TIMES, refine=1, interval=ends)

    def predict():
        return evolve(rod, lambda t, u: rod.div_flux(diffusivity(u), u), parabola(rod.x), TIMES, dirichlet=0)

    return fit(unknown, Measurement(predict, data + NOISE, sigma=SIGMA), progress=False)


def test_the_rod_gives_the_documented_diffusivity(finite_differences):
    D = Scalar(0.1, bounds=(0, np.inf))
    cell_centered(finite_differences, D, lambda u: D, lambda u: 0.3)
    assert round(D.item(), 4) == 0.2993


def test_legendre_standard_errors(finite_differences):
    D = approx.Legendre([np.log(0.1), 0, 0], interval=(0, 0.25), transform=lambda u, p: p.exp())
    result = cell_centered(finite_differences, D, D, lambda u: 0.3)
    np.testing.assert_allclose(result.values["coeffs"], [-1.205, 0.003, 0.012], atol=1e-3)
    np.testing.assert_allclose(result.errors["coeffs"], [0.003, 0.006, 0.009], atol=1e-3)


def test_legendre_diffusivity(recover):
    truth = np.polynomial.Legendre([np.log(0.3), 0.5, -0.2], domain=(0, 0.25))
    D = approx.Legendre([np.log(0.1), 0, 0], interval=(0, 0.25), transform=lambda u, p: p.exp())
    result = recover(
        D, lambda t, u: ROD.div_flux(D(u), u), lambda t, x, u, div: div(np.exp(truth(u)), u), initial=parabola
    )
    assert result.determined
    assert not result.notices
    assert (abs(D.coeffs.detach().numpy() - truth.coef) < 3 * result.errors["coeffs"].numpy()).all()


class Exponential(nn.Module):
    def __init__(self):
        super().__init__()
        self.rate = nn.Parameter(torch.zeros((), dtype=torch.float64))
        self.factor = nn.Parameter(torch.ones((), dtype=torch.float64), requires_grad=False)

    def forward(self, u):
        return self.factor * torch.exp(self.rate * u)


def test_own_module_beside_a_scalar(recover):
    decay, D = Exponential(), Scalar(0.1, bounds=(0, 1))
    result = recover(
        {"decay": decay, "D": D},
        lambda t, u: D * ROD.laplacian(u) - decay(u) * u,
        lambda t, x, u, div: div(0.3, u) - np.exp(1.5 * u) * u,
    )
    assert list(result.values) == ["decay.rate", "D"]
    assert [decay.rate.item(), D.item(), decay.factor.item()] == pytest.approx([1.5, 0.3, 1], rel=0.01)


def own_network():
    torch.manual_seed(0)
    return Pointwise(nn.Sequential(nn.Linear(1, 4), nn.Tanh(), nn.Linear(4, 1)), stack=True)


@pytest.mark.parametrize(
    ("build", "truth"),
    [
        (own_network, lambda u: 30 * u * (1 - u)),
        (lambda: approx.MLP(1, width=4, depth=1, key=0), lambda u: 30 * u * (1 - u)),
        (lambda: approx.MonotoneMLP(1, width=8, depth=1, key=0), lambda u: 10 * u**2 / (0.25 + u**2)),
        (lambda: approx.ICNN(1, width=4, depth=1, key=0), lambda u: 30 * (u - 0.5) ** 2),
    ],
    ids=["node by node", "MLP", "MonotoneMLP", "ICNN"],
)
def test_network_reaction_rate(recover, build, truth):
    rate = build()
    result = recover(
        rate,
        lambda t, u: 0.3 * ROD.laplacian(u) - rate(u) * u,
        lambda t, x, u, div: div(0.3, u) - truth(u) * u,
        penalties=Tikhonov(rate, 0.003),
    )
    assert worst(rate(U[3:]), truth(U[3:])) < 0.08
    assert not result.determined  # the weights are not, though the function is
    assert result.uncertainty(lambda: rate(U[3:])).max() < 0.5


def test_sparse_legendre_rate_of_two_fields():
    def truth(c, T):
        return 4 + 2 * c + (T - 300) / 20 + c * (T - 300) / 50

    def reference(t, c):
        return -truth(c, temperature + 200 * t) * c

    x, rate = (
        ROD.x.numpy(),
        approx.SparseLegendre(intervals=((0, 1), (250, 350)), degree=2, coeffs=[0.25] + [0] * 5),
    )

    def reactor(t, c, T):
        return {"c": -rate(c, T) * c, "T": 200.0}

    experiments = []
    for temperature in (250, 290, 330):
        data = solve_ivp(reference, (0, 0.1), x, "BDF", TIMES, rtol=1e-7).y.T + np.roll(NOISE, temperature)
        start = {"c": x, "T": temperature}
        experiments.append(
            Measurement(lambda start=start: evolve(ROD, reactor, start, TIMES)["c"], data, sigma=SIGMA)
        )
    assert fit(rate, experiments, progress=False).determined
    c, T = torch.meshgrid(U, 250 + 100 * U, indexing="ij")
    assert worst(rate(c, T), truth(c, T)) < 0.01


@pytest.mark.parametrize("family", ["FNO1d", "DeepONet"])
def test_a_diffusivity_that_depends_on_the_whole_profile(finite_differences, family):
    if family == "FNO1d":
        operator, arguments = approx.FNO1d(modes=3, width=4, depth=1, key=0), ()
    else:
        operator, arguments = approx.DeepONet(32, 1, width=3, depth=1, key=0), (ROD.points,)
    K = approx.Transform(operator, "softplus")

    def experiment(height):
        data = finite_differences(
            lambda t, x, u, div: div(0.1 + 0.6 * np.trapezoid(u, x), u), lambda x: height * arch(x), TIMES
        )
        return Measurement(
            lambda: evolve(
                ROD, lambda t, u: ROD.div_flux(K(u, *arguments), u), height * arch(ROD.x), TIMES, dirichlet=0
            ),
            data + np.roll(NOISE, round(10 * height)),
            sigma=SIGMA,
        )

    result = fit(K, [experiment(0.5), experiment(1.0)], penalties=Tikhonov(K, 3), progress=False)
    assert result.converged
    for height in (0.45, 0.7, 0.9):  # 0.7 lies between the two experiments
        u = height * torch.sin(torch.pi * ROD.x)
        assert (K(u, *arguments)[3:-3] / (0.1 + 0.6 * ROD.integral(u)) - 1).abs().max() < 0.07


def test_a_whole_field_operator_on_a_rectangle():
    """A uniform loss 6 mean(u)^2 on an insulated plate has a closed form."""
    plate, loss = Grid.rectangle((6, 6)), approx.FNO2d(modes=1, width=3, depth=1, key=0)
    times, wave = np.linspace(0.05, 0.4, 8)[:, None, None], torch.cos(torch.pi * plate.x).numpy()
    exact = 1 / (1 + 6 * times) + 0.2 * wave * np.exp(-0.1 * np.pi**2 * times)
    data = exact + 5e-3 * np.random.default_rng(0).standard_normal(exact.shape)

    def predict():
        return evolve(
            plate, lambda t, u: 0.1 * plate.laplacian(u) - loss(u), 1 + 0.2 * wave, times.ravel(), tol=1e-3
        )

    result = fit(loss, Measurement(predict, data, sigma=5e-3), penalties=Tikhonov(loss, 0.3), progress=False)
    assert result.misfit < 1.1
    means = torch.linspace(0.35, 0.9, 5, dtype=torch.float64)[:, None, None]
    assert worst(loss(means + 0.17 * torch.tensor(wave)), 6 * means**2) < 0.1


def exponential(x, raw):
    return 0.2 * raw.exp()


@pytest.mark.parametrize(
    "build",
    [
        lambda: approx.KLBasis.from_domain(ROD, length_scale=0.25, sigma=0.5, n_modes=6),
        lambda: approx.GRFBasis.from_domain(ROD, M=4),
        lambda: approx.FourierFeatureNet.from_domain(
            ROD, n_frequencies=2, width=5, depth=1, key=0, transform=exponential
        ),
        lambda: approx.SIREN.from_domain(ROD, width=6, depth=1, key=0, omega_0=3, transform=exponential),
        lambda: approx.WIRE.from_domain(
            ROD, width=6, depth=1, key=0, omega_0=2, s_0=1, transform=exponential
        ),
    ],
    ids=["KLBasis", "GRFBasis", "FourierFeatureNet", "SIREN", "WIRE"],
)
def test_diffusivity_field(recover, build):
    def truth(x):
        return 0.3 * np.exp(-0.5 * np.cos(np.pi * x) + 0.2 * np.sin(np.pi * x))

    field = build()
    D = field.k if hasattr(field, "k") else lambda: field(ROD.points)
    recover(
        field,
        lambda t, u: ROD.div_flux(D(), u),
        lambda t, x, u, div: div(truth(x), u),
        initial=lambda x: arch(x) * (0.5 + x),
        penalties=Tikhonov(field),
    )
    assert worst(D()[2:-2], truth(ROD.x.numpy())[2:-2]) < 0.1


def test_a_forcing_that_steps(recover):
    drive = approx.PiecewiseConstant([0, 0.05, 0.1], [0, 0])
    recover(
        drive,
        lambda t, u: 0.3 * ROD.laplacian(u) + drive(t),
        lambda t, x, u, div: div(0.3, u) + (2 if t <= 0.05 else -1),
    )
    np.testing.assert_allclose(drive.values.detach(), [2, -1], atol=0.02)


def test_a_forcing_with_two_components(recover):
    drive = approx.PiecewiseConstant([0, 0.05, 0.1], np.zeros((2, 2)))
    recover(
        drive,
        lambda t, u: 0.3 * ROD.laplacian(u) + drive(t)[..., 0] + drive(t)[..., 1] * ROD.x,
        lambda t, x, u, div: div(0.3, u) + (2 - 3 * x if t <= 0.05 else x - 1),
    )
    np.testing.assert_allclose(drive.values.detach(), [[2, -3], [-1, 1]], atol=0.08)


@pytest.mark.parametrize(
    ("inlet", "truth"),
    [
        (
            lambda: approx.PiecewiseLinear([0, 0.05, 0.1], [0] * 3),
            lambda t: np.interp(t, [0, 0.05, 0.1], [0, 0.4, 0.1]),
        ),
        (lambda: approx.CubicHermite([0, 0.05, 0.1], [0] * 3, [0] * 3), lambda t: 0.4 * np.sin(25 * t)),
        (lambda: approx.Fourier(0.15, [0, 0], [0, 0], 0), lambda t: 0.4 * np.sin(np.pi * t / 0.15) ** 4),
    ],
    ids=["PiecewiseLinear", "CubicHermite", "Fourier"],
)
def test_a_boundary_value(recover, inlet, truth):
    inlet = inlet()
    recover(
        inlet,
        lambda t, u: 0.3 * ROD.laplacian(u),
        lambda t, x, u, div: div(0.3, u),
        left=truth,
        dirichlet=[Dirichlet(0), Dirichlet(inlet, where=ROD.x == 0)],
    )
    t = np.linspace(0.01, 0.1, 30)
    assert worst(inlet(t), truth(t)) < 0.03
