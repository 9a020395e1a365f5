"""Learn a reaction rate r(c, T) with a torch network of your own, from three runs of a reactor."""

from functools import partial

import numpy as np
import torch
from torch import nn

from drumhead.inference import Dirichlet, Grid, Measurement, Pointwise, Scalar, Tikhonov, evolve, fit

times, sigma = np.linspace(0.1, 0.5, 5), (0.003, 0.1)  # of the concentration and the temperature


def run(tube, rate, heating, wall):
    """The reactant enters on the left and warms the tube, whose ends stay at the wall's temperature."""

    def change(t, c, T):
        burnt = rate(c, T) * c
        return {"c": 0.1 * tube.laplacian(c) - burnt, "T": 0.2 * tube.laplacian(T) + heating * burnt}

    held = {"c": Dirichlet(1, where=tube.x == 0), "T": wall}
    fields = evolve(tube, change, {"c": 1, "T": wall}, times, dirichlet=held)
    return fields["c"], fields["T"]


def true_rate(c, T):
    return 3 * torch.exp(3000 * (1 / 300 - 1 / T)) / (1 + c)


torch.manual_seed(0)
network = Pointwise(nn.Sequential(nn.Linear(2, 3), nn.Tanh(), nn.Linear(3, 1)), stack=True)
heating = Scalar(10, bounds=(0, 100))


def rate(c, T):
    return network(c, (T - 300) / 20).exp()


tube, random, runs = Grid.rod(21), np.random.default_rng(0), []
for wall in (280, 300, 320):
    exact = run(Grid.rod(61), true_rate, 25, wall)  # in place of an experiment
    data = tuple(u[:, ::3].numpy() + random.normal(0, s, (5, 21)) for u, s in zip(exact, sigma, strict=True))
    runs.append(Measurement(partial(run, tube, rate, heating, wall), data, sigma=sigma))

result = fit({"rate": network, "heating": heating}, runs, penalties=Tikhonov(network))
print(result)

c, T = torch.tensor([[0.8, 0.5, 0.7, 0.3], [285, 305, 315, 330]], dtype=torch.float64)
for row in zip(
    c, T, rate(c, T).detach(), result.uncertainty(lambda: rate(c, T)), true_rate(c, T), strict=True
):
    print("r({:.1f}, {:.0f} K) = {:.3f} +- {:.3f}, truly {:.3f}".format(*row))
error = (rate(c, T) / true_rate(c, T) - 1).abs().max().item()
