"""The eigenproblem's integrals over a fixed finite element space, in torch."""

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from drumhead.fem.assembly import pointwise_frames
from drumhead.fem.locate import locate
from drumhead.fem.space import Space
from drumhead.geometry.curve import Floats
from drumhead.inference.linear import multiplier


class Forms:
    """In the space's own coordinates. Coefficients are (elements, q), and vectors (count, unknowns)."""

    def __init__(self, space: Space) -> None:
        self.space, self.rule = space, space.element.rule()
        frames = pointwise_frames(space.mesh, self.rule.points).transpose(1, 3, 0, 2)
        weights = abs(np.linalg.det(frames)) * self.rule.weights
        self.weights = torch.from_numpy(weights)
        self._metric = torch.from_numpy(np.linalg.inv(frames @ frames.mT) * weights[..., None, None])
        tables = np.concatenate([self.rule.values[None], self.rule.gradients])
        self._tables = torch.from_numpy(tables[:, : space.element.size])
        self._summation = space.summation()
        self._add_up = multiplier(self._summation)

    def sample(self, vectors: Floats) -> tuple[Tensor, Tensor, Tensor]:
        """Values (count, elements, q); reference gradients, and the same weighted by the metric, (2, ...)."""
        fields = torch.from_numpy(self.space.local(vectors.T)).permute(2, 0, 1) @ self._tables[:, None]
        fluxes = self._metric[..., 0].movedim(2, 0)[:, None] * fields[1]
        return fields[0], fields[1:], fluxes + self._metric[..., 1].movedim(2, 0)[:, None] * fields[2]

    def load(self, sources: Tensor, fluxes: Tensor) -> Tensor:
        """The integrals of source * v + flux . grad v against every basis function v."""
        local = (sources * self.weights) @ self._tables[0].T + (fluxes @ self._tables[1:, None].mT).sum(dim=0)
        return self._add_up(local.flatten(1))

    def assemble(self, matrices: Floats) -> sparse.csc_array:
        """One sparse matrix from (elements, functions, functions)."""
        diagonal = np.arange(len(matrices) + 1)
        blocks = sparse.bsr_array((matrices, diagonal[:-1], diagonal))
        return sparse.csc_array(self._summation @ blocks.tocsc() @ self._summation.T)

    def evaluation(self, points: Floats) -> sparse.csr_array:
        """The matrix from a vector to its values at (n, 2) points, which are zero outside the mesh."""
        elements, reference = np.full(len(points), -1), np.zeros((len(points), 2))
        for indices, found, coordinates in locate(self.space.mesh, points):
            elements[indices], reference[indices] = found, coordinates.T
        size = self.space.element.size
        values = self.space.element.functions(reference)[:size].T * self.space.free[elements]
        values[elements < 0] = 0
        entries = np.arange(len(points)).repeat(size), self.space.numbers[elements].ravel()
        return sparse.csr_array((values.ravel(), entries), shape=(len(points), self.space.size))
