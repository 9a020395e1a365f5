"""The rod of diff-soup's tutorial, and a reference solver that shares no code with `evolve`."""

import numpy as np
import pytest
import torch
from scipy.integrate import solve_ivp


@pytest.fixture(autouse=True, scope="module")
def _one_thread():
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture(scope="session")
def finite_differences():
    def solve(rate, initial, times, *, nodes=32, refine=3, left=lambda t: 0.0, interval=(0, 1), **options):
        """u' = rate(t, x, u, div) at `nodes` points, from SciPy's BDF on a finer grid."""
        x = np.linspace(*interval, (nodes - 1) * refine + 1)

        def div(diffusivity, u):
            faces = np.convolve(diffusivity + 0 * u, [0.5, 0.5], "valid")
            return np.pad(np.diff(faces * np.diff(u)), 1) / (x[1] - x[0]) ** 2

        def whole(t, inner):
            return np.concatenate([[left(t)], inner, [0.0]])

        def slope(t, inner):
            return rate(t, x, whole(t, inner), div)[1:-1]

        options = {"rtol": 1e-7, "atol": 1e-9, **options}
        solution = solve_ivp(slope, (0, times[-1]), initial(x)[1:-1], "BDF", times, **options)
        return np.array([whole(t, inner)[::refine] for t, inner in zip(times, solution.y.T, strict=True)])

    return solve


@pytest.fixture(scope="session")
def gradient_gap():
    def gap(function, parameters, step=1e-5):
        """The relative gap between autograd and a central difference, along a random direction."""
        generator = torch.Generator().manual_seed(0)
        output = function()
        weights = torch.randn(output.shape, generator=generator, dtype=torch.float64)
        gradients = torch.autograd.grad((weights * output).sum(), parameters)
        directions = [torch.randn(one.shape, generator=generator, dtype=torch.float64) for one in parameters]
        sides = []
        with torch.no_grad():
            for move in (step, -2 * step, step):
                for parameter, direction in zip(parameters, directions, strict=True):
                    parameter += move * direction
                if len(sides) < 2:
                    sides.append((weights * function()).sum())
        exact = sum((one * other).sum() for one, other in zip(gradients, directions, strict=True))
        return float(abs((sides[0] - sides[1]) / (2 * step) / exact - 1))

    return gap
