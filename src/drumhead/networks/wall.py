"""The surrogate's network: it corrects a lattice Laplacian at the boundary, one node at a time."""

from typing import Any

import torch
from torch import Tensor, nn

FEATURES = 45
COEFFICIENTS = 8  # for the node, its six neighbors and its row of the operator
DOUBTS = 3


class WallNetwork(nn.Module):
    """Maps the boundary around a node to a correction of that node's stencil, and to its uncertainty.

    It sees about two lattice spacings of boundary and never a whole shape, which is why it carries over
    to shapes unlike those it was trained on.
    """

    calibration: Tensor

    def __init__(self, *, width: int = 96, depth: int = 3) -> None:
        super().__init__()
        self.arguments: dict[str, Any] = {"width": width, "depth": depth}
        layers: list[nn.Module] = []
        for size in [FEATURES] + [width] * (depth - 1):
            layers += [nn.Linear(size, width), nn.SiLU()]
        self.body = nn.Sequential(*layers)
        self.correction = nn.Linear(width, COEFFICIENTS)
        self.doubt = nn.Sequential(nn.Linear(width, 16), nn.SiLU(), nn.Linear(16, DOUBTS))
        # Away from the walls: a constant doubt, and one that grows with the value.
        self.log_interior_doubts = nn.Parameter(torch.zeros(2))
        self.register_buffer("calibration", torch.ones(()))  # multiplies every error estimate
        nn.init.zeros_(self.correction.weight)
        nn.init.zeros_(self.correction.bias)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """(n, FEATURES) -> (n, COEFFICIENTS) corrections and (n, DOUBTS) positive uncertainties."""
        hidden = self.body(features)
        return 0.3 * self.correction(hidden), 0.01 * self.doubt(hidden).clamp(max=10).exp()
