from types import SimpleNamespace

import pytest
import torch


@pytest.fixture
def cells():
    """Makes the centres of equal cells that fill a box."""

    def make(*shape, bounds=None, uniform=True):
        bounds = bounds or [(0.0, 1.0)] * len(shape)
        steps = torch.tensor([high - low for low, high in bounds], dtype=float) / torch.tensor(shape)
        axes = [
            low + step * (torch.arange(size, dtype=float) + 0.5)
            for size, step, (low, _) in zip(shape, steps, bounds, strict=True)
        ]
        points = torch.stack(torch.meshgrid(*axes, indexing="ij"), dim=-1)
        return SimpleNamespace(
            points=points, weights=steps.prod().expand(shape), bounds=bounds, uniform=uniform
        )

    return make


@pytest.fixture
def misfit():
    """Fits a module to a target by L-BFGS, and gives the relative L2 error that remains."""

    def fit(module, inputs, target, iterations=100):
        optimizer = torch.optim.LBFGS(
            module.parameters(), max_iter=iterations, history_size=10, line_search_fn="strong_wolfe"
        )

        def loss():
            optimizer.zero_grad()
            value = (module(*inputs) - target).square().sum() / target.square().sum()
            value.backward()
            return value

        optimizer.step(loss)
        return loss().item() ** 0.5

    return fit
