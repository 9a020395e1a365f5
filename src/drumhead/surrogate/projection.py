"""The lattice Laplacian of each domain, projected on its lowest modes. Nothing here is learned."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from drumhead.geometry.curve import Floats, Mask
from drumhead.surrogate.laplacian import TOP, Laplacian, laplacian
from drumhead.surrogate.lattice import lay_lattice
from drumhead.surrogate.placement import CELL_AREA, Placement
from drumhead.surrogate.subspace import lowest_subspace, whitening
from drumhead.surrogate.walls import frayed, wall_features

MODES = 20
BASIS = 32  # the spare fields set the rate at which the filter converges


@dataclass(frozen=True, eq=False)
class Projection:
    laplacian: Laplacian
    features: Tensor  # (walls, features)
    fields: Tensor  # (domains, nodes, BASIS), which `whitening` makes orthonormal
    whitening: Tensor  # (domains, BASIS, BASIS), like the next two
    operator: Tensor  # in the orthonormal basis
    leak: Tensor  # the Gram matrix of what the operator sends out of the basis
    frayed: Mask  # (domains,) those whose walls the features misrepresent


def project(placement: Placement, *, device: torch.device | str = "cpu") -> Projection:
    lattice = lay_lattice(placement)
    wall_nodes, wall_links, features = wall_features(placement, lattice)
    whole = laplacian(lattice, wall_nodes, wall_links, device)
    cuts = np.bincount(lattice.owners[wall_nodes], (wall_links < 0).sum(axis=1), len(placement.centers))
    cutoffs = torch.tensor(_cutoffs(placement.nodes, cuts), dtype=torch.float32, device=device)
    degree = round(0.8 * np.sqrt(placement.nodes))
    fields = lowest_subspace(whole.operator, cutoffs=cutoffs, top=TOP, size=BASIS, degree=degree)
    images, white = whole.operator @ fields, whitening(fields.mT @ fields)
    operator = white.mT @ (fields.mT @ images) @ white
    leak = white.mT @ (images.mT @ images) @ white - operator @ operator
    seen = torch.from_numpy(features).to(device)
    return Projection(whole, seen, fields, white, operator, leak, frayed(placement, lattice))


def _cutoffs(nodes: int, cuts: np.ndarray) -> Floats:
    """The lattice's first eigenvalues beyond the basis, roughly, from Weyl's law with its boundary term."""
    # The cut links measure the perimeter as the modes feel it, without roughness finer than the lattice.
    area, perimeter = CELL_AREA * nodes, cuts * CELL_AREA * np.pi / 6
    squared = ((perimeter + np.sqrt(perimeter**2 + 16 * np.pi * (BASIS + 2) * area)) / (2 * area)) ** 2
    return np.minimum(1.5 * squared / (1 + squared / 16), TOP / 2)
