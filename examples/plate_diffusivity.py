"""Map the diffusivity of an L-shaped plate from twelve sensors, as it is heated from either end in turn."""

from functools import partial

import matplotlib.pyplot as plt
import numpy as np
import torch
from matplotlib.tri import Triangulation

from drumhead.approx import KLBasis
from drumhead.inference import Dirichlet, Grid, Measurement, Tikhonov, evolve, fit

outline = [(0, 0), (2, 0), (2, 1), (1, 1), (1, 2), (0, 2)]
sensors = np.array([(x, y) for x in (0.2, 0.75, 1.25, 1.7) for y in (0.2, 0.75, 1.25, 1.7) if min(x, y) < 1])
times, sigma = np.linspace(0.2, 2, 10), 0.002


def histories(plate, diffusivity, axis):
    """The end of the arm along this axis warms up. All other edges are insulated."""
    heater = Dirichlet(lambda t: 1 - torch.exp(-4 * t), where=plate.points[:, axis] > 2 - 1e-9)
    u = evolve(plate, lambda t, u: plate.div_flux(diffusivity, u), 0, times, dirichlet=heater, tol=1e-3)
    return plate.sensors(sensors)(u)


def true_diffusivity(x, y):
    return torch.exp(0.5 - 0.35 * y - 0.9 * torch.exp(-((x - 1.2) ** 2 + (y - 0.4) ** 2) / 0.3))


plate, fine = Grid.mesh(outline, size=0.1), Grid.mesh(outline, size=0.05)
field = KLBasis.from_domain(plate, length_scale=0.6, sigma=0.5, n_modes=19)


def predict(axis):
    return histories(plate, field.k(), axis)


random, experiments = np.random.default_rng(0), []
for axis in (0, 1):
    exact = histories(fine, true_diffusivity(fine.x, fine.y), axis).numpy()  # in place of an experiment
    data = exact + random.normal(0, sigma, exact.shape)
    experiments.append(Measurement(partial(predict, axis), data, sigma=sigma))

result = fit(field, experiments, penalties=Tikhonov(field))
print(result)

truth, fitted = true_diffusivity(plate.x, plate.y), field.k().detach()
error = torch.sqrt(plate.integral((fitted / truth - 1) ** 2) / plate.weights.sum()).item()
print(f"The diffusivity is off by {error:.1%}, in the root mean square.")

mesh = Triangulation(plate.x, plate.y, plate.triangles)
figure, axes = plt.subplots(1, 3, figsize=(9.5, 2.9), layout="constrained")
for ax, values, title in zip(
    axes, (truth, fitted), ("True diffusivity", "Fitted, with the sensors"), strict=False
):
    shading = ax.tricontourf(mesh, values, levels=np.linspace(0.5, 1.7, 13), extend="both")
    ax.set(title=title, aspect="equal")
    ax.set_axis_off()
axes[1].plot(*sensors.T, "w.")
figure.colorbar(shading, ax=axes[:2], shrink=0.8)
axes[2].plot(times, predict(1).detach(), color="0.6", linewidth=1)
axes[2].plot(times, data, "k.", markersize=3)
axes[2].set(title="Sensors: data and fit", xlabel="time", ylabel="temperature")
figure.savefig("plate_diffusivity.png", dpi=100)
