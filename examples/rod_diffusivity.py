"""How does a rod's diffusivity depend on its temperature? Fit a constant, then a Legendre series."""

import numpy as np
import torch

from drumhead.approx import Legendre
from drumhead.inference import Grid, Measurement, Scalar, evolve, fit

times, sigma = np.linspace(0.02, 0.1, 5), 1e-3


def temperatures(rod, diffusivity):
    initial = rod.x * (1 - rod.x)
    return evolve(rod, lambda t, u: rod.div_flux(diffusivity(u), u), initial, times, dirichlet=0)


def truth(u):
    return 0.15 + 1.5 * u


# In place of an experiment: every third node of a finer grid, with noise.
data = temperatures(Grid.rod(94), truth)[:, ::3].numpy() + np.random.default_rng(0).normal(0, sigma, (5, 32))
rod = Grid.rod(32)

constant = Scalar(0.1, bounds=(0, np.inf))
print(fit({"D": constant}, Measurement(lambda: temperatures(rod, lambda u: constant), data, sigma=sigma)))

D = Legendre([np.log(0.1), 0, 0], interval=(0, 0.25), transform=lambda u, p: p.exp())
result = fit(D, Measurement(lambda: temperatures(rod, D), data, sigma=sigma))
print(result)

u = torch.linspace(0.05, 0.2, 4)
for row in zip(u, D(u).detach(), result.uncertainty(lambda: D(u)), truth(u), strict=True):
    print("D({:.2f}) = {:.4f} +- {:.4f}, truly {:.4f}".format(*row))
error = (D(u) / truth(u) - 1).abs().max().item()
