"""A basis for the lowest modes of a sparse symmetric operator, by Chebyshev filtering of random vectors."""

from dataclasses import dataclass
from functools import cache, cached_property

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag


@dataclass(frozen=True, eq=False)
class Stencil:
    """Sparse rows of equal length. The first entry of a row is its diagonal."""

    columns: Tensor  # (domains, rows, entries), counted through all domains
    weights: Tensor  # the same shape

    @cached_property
    def _flat(self) -> tuple[Tensor, Tensor, Tensor]:
        columns = self.columns.flatten()
        starts = torch.arange(
            0, len(columns), self.columns.shape[-1], dtype=columns.dtype, device=columns.device
        )
        return columns, self.weights.flatten(), starts

    def __matmul__(self, fields: Tensor) -> Tensor:
        """Apply to (domains, nodes, m) fields."""
        # A fused gather and weighted sum: several times faster than either sparse or shifted products.
        columns, weights, starts = self._flat
        rows = embedding_bag(columns, fields.flatten(0, 1), starts, mode="sum", per_sample_weights=weights)
        return rows.view(*self.columns.shape[:2], -1)


def lowest_subspace(operator: Stencil, *, cutoffs: Tensor, top: float, size: int, degree: int) -> Tensor:
    """(domains, nodes, size) fields that span the modes well below each domain's cutoff.

    The spectrum must end below `top`. Rows of zeros pad the operator, and stay zero in the fields.
    """
    used = operator.weights[..., :1] > 0
    fields = _noise(used.shape[1], size).to(used.device) * used
    # One pass of the whole degree would let the first mode drown the others in single precision.
    fields = _filtered(operator, fields, cutoffs, top, degree=degree - 3 * degree // 7)
    fields = fields @ whitening(fields.mT @ fields, shift=1e-6)
    return _filtered(operator, fields, cutoffs, top, degree=3 * degree // 7)


def whitening(gram: Tensor, *, shift: float = 0.0) -> Tensor:
    """The triangular matrices that make fields with these Gram matrices orthonormal; NaN if none can."""
    identity = torch.eye(gram.shape[-1], dtype=gram.dtype, device=gram.device)
    factor, failed = torch.linalg.cholesky_ex(gram + shift * identity * gram, upper=True)
    inverse = torch.linalg.solve_triangular(factor, identity, upper=True)
    return inverse.masked_fill_(failed[:, None, None] > 0, torch.nan)


def _filtered(operator: Stencil, fields: Tensor, cutoffs: Tensor, top: float, *, degree: int) -> Tensor:
    """Apply a Chebyshev polynomial that is at most 1 from the cutoff to the top, and steep below."""
    cutoffs = cutoffs[:, None, None]
    weights = operator.weights * (4 / (top - cutoffs))
    weights[..., :1] -= 2 * (top + cutoffs) / (top - cutoffs)
    doubled = Stencil(operator.columns, weights)
    previous, current = fields, (doubled @ fields).mul_(0.5)
    for _ in range(degree - 1):
        previous, current = current, (doubled @ current).sub_(previous)
    return current


def _noise(rows: int, size: int) -> Tensor:
    """The same first rows whatever their number, so that no result depends on the rest of its batch."""
    return torch.cat([_noise_block(block, size) for block in range(rows // 1024 + 1)])[:rows]


@cache
def _noise_block(block: int, size: int) -> Tensor:
    return torch.randn(
        1024, size, dtype=torch.float32, device="cpu", generator=torch.Generator().manual_seed(block)
    )
