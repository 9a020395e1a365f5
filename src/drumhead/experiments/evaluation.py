"""Score a trained network on held-out samples (section 4)."""

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from drumhead.experiments.examples import SHOWN, Examples
from drumhead.experiments.losses import matched
from drumhead.experiments.metrics import PIECE, eigenfunction_metrics, eigenvalue_metrics
from drumhead.experiments.samples import Samples
from drumhead.networks import Runtime


def evaluate(
    network: nn.Module, samples: Samples, runtime: Runtime, *, first: int = 1
) -> tuple[pd.DataFrame, Examples]:
    """The metrics, a row for each eigenpair index from `first`, and some predictions to look at.

    The last column describes the targets: `std` of each eigenvalue, or `gradient` of each eigenfunction.
    """
    images, true, *masks = map(torch.from_numpy, samples.arrays)
    predicted = torch.empty_like(true)  # filled in place, since twenty modes of a test set are large
    for outputs, inputs in zip(predicted.split(PIECE), images.split(PIECE), strict=True):
        outputs[:] = runtime.predict(network, inputs)
    shown = torch.arange(min(SHOWN, len(images)))
    if masks:
        metrics = eigenfunction_metrics(predicted, true, *masks) | {"gradient": gradient_norms(true, *masks)}
        predicted, true = matched(predicted[shown], true[shown], masks[0][shown])
    else:
        metrics = eigenvalue_metrics(predicted, true) | {"std": true.double().std(0, correction=0)}
        error = (predicted - true)[:, 0].abs()
        worst = [score.topk(len(shown)).indices for score in (error, error / true[:, 0])]
        shown = torch.cat([shown, *worst]).unique()
        predicted, true = predicted[shown], true[shown]
    table = pd.DataFrame({name: column.numpy() for name, column in metrics.items()})
    table.index = pd.Index(np.arange(len(table)) + first, name="index")
    return table, Examples(
        samples.index[shown], images[shown, 0].numpy(), true.numpy(), predicted.numpy(), first
    )


def gradient_norms(modes: Tensor, masks: Tensor) -> Tensor:
    """For each index, the mean length of the gradient over a domain's pixels, averaged over the samples."""
    inside, means = masks[:, 0], []
    for mode in modes.unbind(1):
        lengths = torch.hypot(*torch.gradient(mode, spacing=1 / mode.shape[-1], dim=(1, 2)))
        means.append(((lengths * inside).sum((1, 2)) / inside.sum((1, 2))).double().mean())
    return torch.stack(means)
