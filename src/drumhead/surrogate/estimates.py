"""The surrogate's own answers for a batch of domains, on one lattice and with no fallback."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from drumhead.fem.threads import one_thread
from drumhead.geometry import Domain
from drumhead.geometry.curve import Floats
from drumhead.networks.wall import WallNetwork
from drumhead.surrogate.placement import fits, place
from drumhead.surrogate.projection import MODES, project
from drumhead.surrogate.ritz import ritz_pairs

HIGHEST_VALUE = 1.2  # in lattice units: about six nodes to a wavelength
_FLOOR = 5e-5  # the tolerance of the labels, below which no estimate can be calibrated
# A high first value means a shape that is narrow all over, such as a strip or a row of equal parts.
# It repeats one error along its length, which random shapes are too irregular to teach.
_NARROW = 4e-3
_FRAYED = 3  # on a frayed wall; with the margin of the first lattice, it keeps errors within twice tol
_RIVALS = 2  # values beyond the last, which may really lie below it


@dataclass(frozen=True, eq=False)
class Estimate:
    values: Floats  # (MODES,) in the domain's units
    errors: Floats  # (MODES,) relative; infinite where the lattice cannot resolve the mode
    nodal: NDArray[np.float32]  # (nodes and padding, MODES) the modes at the lattice's nodes


@torch.inference_mode()
def estimate(network: WallNetwork, domains: Sequence[Domain], nodes: int) -> list[Estimate | None]:
    """None for a domain that does not fit a lattice of this many nodes."""
    estimates: list[Estimate | None] = [None] * len(domains)
    chosen = np.flatnonzero(fits(domains, nodes)).tolist()
    if not chosen:
        return estimates
    placement = place([domains[index] for index in chosen], nodes)
    device = network.calibration.device
    with torch.autocast(device.type, enabled=False):
        with one_thread():  # NumPy's idle threads would spin on the cores that torch's need
            projection = project(placement, device=device)
        pairs = ritz_pairs(network, projection, MODES + _RIVALS)
        roots = projection.laplacian.masses.rsqrt()[..., None]
        nodal = (projection.fields @ pairs.vectors[..., :MODES]).mul_(roots).cpu().numpy()
    values, errors = (tensor.cpu().numpy().astype(float) for tensor in (pairs.values, pairs.errors))
    errors = float(network.calibration) * (errors + _FLOOR + _NARROW * values[:, :1] ** 2)
    errors[projection.frayed] *= _FRAYED
    values, errors = values[:, :MODES], _in_any_order(values, errors)[:, :MODES]
    sound = placement.resolved[:, None] & (values[:, :1] > 0) & (values < HIGHEST_VALUE) & (errors < 1)
    errors, values = np.where(sound, errors, np.inf), values * abs(placement.factors[:, None]) ** 2
    for index, *parts in zip(chosen, values, errors, nodal, strict=True):
        estimates[index] = Estimate(*parts)
    return estimates


def _in_any_order(values: Floats, errors: Floats) -> Floats:
    """Errors of the sorted values: a doubtful value may belong below a sure one, and so displace it."""
    lowest = np.minimum.accumulate((values * (1 - errors))[:, ::-1], axis=1)[:, ::-1]
    return np.maximum(errors, 1 - lowest / np.where(values > 0, values, np.nan))
