"""The paper's training losses (section 3.3). Each is a mean over samples and eigenpair indices."""

import torch
from torch import Tensor


def l1(predicted: Tensor, true: Tensor) -> Tensor:
    """Equation 27, on (samples, indices) eigenvalues."""
    require_same_shape(predicted, true, axes=2)
    return (predicted - true).abs().mean()


def arm2(predicted: Tensor, true: Tensor, mask: Tensor) -> Tensor:
    """Equation 28: the relative L2 error inside the domain, with the better of the two signs.

    Eigenfunctions are (samples, indices, d, d), and `mask` is (samples, 1, d, d), non-zero inside.
    """
    predicted, true = matched(predicted, true, mask)
    error, size = (torch.linalg.vector_norm(field, dim=(2, 3)) for field in (predicted - true, true))
    # A domain that misses every pixel centre has no error, and must not turn the weights into NaN.
    return (error / torch.where(size > 0, size, 1)).mean()


def matched(predicted: Tensor, true: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    """Both zeroed outside the mask, with each prediction given the sign that is nearer to the truth in L2."""
    require_same_shape(predicted, true, axes=4)
    if mask.shape != true[:, :1].shape:
        raise ValueError(f"the mask has shape {tuple(mask.shape)}, not {tuple(true[:, :1].shape)}")
    inside = mask.to(torch.bool).to(predicted.dtype)
    true = true * inside
    opposed = (predicted.detach() * true).sum((2, 3), keepdim=True) < 0
    return predicted * torch.where(opposed, -inside, inside), true


def require_same_shape(predicted: Tensor, true: Tensor, *, axes: int) -> None:
    """Broadcasting (n, 1) against (n,) would silently compare every sample with every other."""
    if predicted.shape != true.shape or true.ndim != axes:
        shapes = f"{tuple(predicted.shape)} and {tuple(true.shape)}"
        raise ValueError(f"predictions and targets need one shape of {axes} axes, not {shapes}")
