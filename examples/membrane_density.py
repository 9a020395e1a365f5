"""Find a membrane's density from 20 eigenvalues, and its first three modes at 12 points each."""

import matplotlib.pyplot as plt
import numpy as np
import torch

import drumhead
from drumhead.approx import KLBasis
from drumhead.inference import Measurement, Membrane, Tikhonov, fit

ellipse = drumhead.Domain(drumhead.Curve.arc((0, 0), 1).transformed([[1, 0], [0, 0.65]]))


def true_density(x, y):
    return 1 + 0.8 * np.exp(-((x - 0.35) ** 2 + (y - 0.15) ** 2) / 0.2)


# In place of an experiment: the adaptive solver, on a mesh of its own. Modes have any sign and size.
random = np.random.default_rng(0)
exact = drumhead.solve(ellipse, k=20, tol=1e-6, rho=true_density)
turns, radii = 2.4 * np.arange(12), 0.85 * np.sqrt((np.arange(12) + 0.5) / 12)
points = np.stack([radii * np.cos(turns), 0.65 * radii * np.sin(turns)], axis=1)
values = exact.values * random.normal(1, 1e-3, 20)
samples = exact.evaluate(points)[:3] * [[1], [-1.3], [0.8]] + random.normal(0, 0.005, (3, 12))

drum = Membrane(ellipse, k=20)
log_density = KLBasis.from_domain(drum, length_scale=0.45, sigma=0.25, n_modes=30)


def predict():
    modes = drum.solve(rho=log_density().exp())
    return modes.values, modes.match(points, samples)


measured = Measurement(predict, (values, samples), sigma=(1e-3 * values, 0.005))
result = fit(log_density, measured, penalties=Tikhonov(log_density))
print(result)

truth, fitted = true_density(*drum.points.numpy().T), log_density().exp().detach()
error = torch.sqrt(drum.weights @ (fitted / torch.tensor(truth) - 1) ** 2 / drum.weights.sum()).item()
print(f"The density is off by {error:.1%}, in the root mean square.")

figure, axes = plt.subplots(1, 2, figsize=(8, 2.6), layout="constrained")
for ax, field, title in zip(
    axes, (truth, fitted), ("True density", "Fitted, with the sampled points"), strict=True
):
    shading = ax.tricontourf(drum.x, drum.y, field, levels=np.linspace(0.85, 1.85, 11), extend="both")
    ax.set(title=title, aspect="equal")
    ax.set_axis_off()
axes[1].plot(*points.T, "w.")
figure.colorbar(shading, ax=axes, shrink=0.8)
figure.savefig("membrane_density.png", dpi=100)
