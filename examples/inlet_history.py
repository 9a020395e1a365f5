"""Reconstruct the temperature history of a furnace wall from two sensors inside it, one of which fails."""

import numpy as np
import torch

from drumhead.approx import PiecewiseLinear
from drumhead.inference import Dirichlet, Grid, Measurement, evolve, fit

times, sigma = np.linspace(30, 1800, 60), 0.2  # seconds, kelvin


def readings(wall, surface):
    hot_side = Dirichlet(surface, where=wall.x == 0)
    u = evolve(wall, lambda t, u: 1e-6 * wall.laplacian(u), 293, times, dirichlet=hot_side)
    return wall.sensors([0.01, 0.02])(u)


def truth(t):
    return 293 + 80 * torch.sin(torch.pi * t / 2400) ** 2 * (1 - t / 3000)


data = readings(Grid.rod(121, interval=(0, 0.06)), truth).numpy()  # in place of an experiment
data += np.random.default_rng(0).normal(0, sigma, data.shape)
data[35:, 1] = np.nan

wall = Grid.rod(31, interval=(0, 0.06))
surface = PiecewiseLinear(np.linspace(0, 1800, 16), np.full(16, 293))
result = fit(
    surface, Measurement(lambda: readings(wall, surface), data, sigma=sigma, where=np.isfinite(data))
)
print(result)

error = ((surface.values - truth(surface.knots)).abs().max() / np.ptp(truth(surface.knots).numpy())).item()
print(f"The worst knot is off by {error:.1%} of the rise.")
