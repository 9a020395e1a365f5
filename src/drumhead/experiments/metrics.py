"""The paper's six metrics (section 4), for each eigenpair index. Percentages are in percent."""

import torch
from torch import Tensor

from drumhead.experiments.losses import matched, require_same_shape

PIECE = 256  # samples at a time, so that a test set of twenty modes is never copied whole


def eigenvalue_metrics(predicted: Tensor, true: Tensor) -> dict[str, Tensor]:
    """`rmse`, `r2` and `mape` (equations 30 to 32) of (samples, indices) eigenvalues, each (indices,)."""
    require_same_shape(predicted, true, axes=2)
    true = true.double()
    error = predicted - true
    mean_square = error.square().mean(0)
    return {
        "rmse": mean_square.sqrt(),
        "r2": 1 - mean_square / true.var(0, correction=0),
        "mape": 100 * (error / true).abs().mean(0),  # Dirichlet eigenvalues are positive: epsilon is 0
    }


def eigenfunction_errors(predicted: Tensor, true: Tensor, mask: Tensor) -> dict[str, Tensor]:
    """`maxae`, `psnr` and `rel_l1` (equations 33 to 35) of every function, each (samples, indices).

    The arguments are those of `arm2`, whose mask and sign apply. The RMSE in PSNR is over the whole image.
    """
    require_same_shape(predicted, true, axes=4)
    pieces = zip(predicted.split(PIECE), true.split(PIECE), mask.split(PIECE), strict=True)
    errors = torch.cat([_errors(*matched(*piece)) for piece in pieces], dim=1)
    return dict(zip(("maxae", "psnr", "rel_l1"), errors.double(), strict=True))


def eigenfunction_metrics(predicted: Tensor, true: Tensor, mask: Tensor) -> dict[str, Tensor]:
    """The means of `eigenfunction_errors` over the samples, each (indices,)."""
    return {name: errors.mean(0) for name, errors in eigenfunction_errors(predicted, true, mask).items()}


def _errors(predicted: Tensor, true: Tensor) -> Tensor:
    error, size = (predicted - true).flatten(2).abs(), true.flatten(2).abs()
    psnr = 20 * torch.log10(size.amax(2) / error.square().mean(2).sqrt())
    return torch.stack([error.amax(2), psnr, 100 * error.sum(2) / size.sum(2)])
