"""The surrogate's own answers for a batch of domains, on one lattice and with no fallback."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from drumhead.geometry import Domain
from drumhead.geometry.curve import Floats
from drumhead.networks.wall import WallNetwork
from drumhead.surrogate.lattice import lay_lattice
from drumhead.surrogate.placement import fits, place
from drumhead.surrogate.projection import project
from drumhead.surrogate.ritz import ritz_pairs

_HIGHEST_VALUE = 2.0  # in lattice units: about four nodes to a wavelength
_FLOOR = 5e-5  # the tolerance of the labels, below which no estimate can be calibrated


@dataclass(frozen=True, eq=False)
class Estimate:
    values: Floats  # (MODES,) in the domain's units
    errors: Floats  # (MODES,) relative; infinite where the lattice cannot resolve the mode
    nodal: NDArray[np.float32]  # (nodes and padding, MODES) the modes at the lattice's nodes


@torch.inference_mode()
@torch.autocast("cpu", enabled=False)
def estimate(network: WallNetwork, domains: Sequence[Domain], nodes: int) -> list[Estimate | None]:
    """None for a domain that does not fit a lattice of this many nodes."""
    estimates: list[Estimate | None] = [None] * len(domains)
    chosen = np.flatnonzero(fits(domains, nodes)).tolist()
    if not chosen:
        return estimates
    placement = place([domains[index] for index in chosen], nodes)
    projection = project(placement, lay_lattice(placement), device=network.calibration.device)
    pairs = ritz_pairs(network, projection)
    nodal = (projection.fields @ pairs.vectors).mul_(projection.masses.rsqrt()[..., None]).cpu().numpy()
    values, errors = (tensor.cpu().numpy().astype(float) for tensor in (pairs.values, pairs.errors))
    sound = placement.resolved[:, None] & (values[:, :1] > 0) & (values < _HIGHEST_VALUE) & (errors < 1)
    errors, values = np.where(sound, errors + _FLOOR, np.inf), values * abs(placement.factors[:, None]) ** 2
    for index, *parts in zip(chosen, values, errors, nodal, strict=True):
        estimates[index] = Estimate(*parts)
    return estimates
