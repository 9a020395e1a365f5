"""Legendre expansions of several variables, truncated to far fewer terms than the full product."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile

import torch
from torch import Tensor, nn

from drumhead.approx.arguments import (
    Interval,
    Key,
    Values,
    checked_intervals,
    features,
    finite,
    onto_unit,
    require_at_least,
    require_transform,
    starting_coefficients,
)
from drumhead.approx.polynomials import degree_weights

# The size of a product of polynomials of these degrees, which must not exceed the expansion's degree.
TRUNCATIONS: dict[str, Callable[[tuple[int, ...]], int]] = {
    "total": sum,
    "hyperbolic": lambda degrees: math.prod(k + 1 for k in degrees) - 1,
}
MOST_PRODUCTS = 100_000


@dataclass(frozen=True)
class SparseBasis:
    """The degrees (k_1, ..., k_d) of each product, sorted by their sum and then lexicographically."""

    indices: tuple[tuple[int, ...], ...]

    @classmethod
    def truncated(cls, variables: int, degree: int, truncation: str = "total") -> "SparseBasis":
        require_at_least(0, degree=degree)
        if truncation not in TRUNCATIONS:
            raise ValueError(f'truncation must be "total" or "hyperbolic", not {truncation!r}')
        size = TRUNCATIONS[truncation]
        indices: list[tuple[int, ...]] = [()]
        for _ in range(variables):
            longer = (
                index
                for start in indices
                for index in takewhile(
                    lambda ks: size(ks) <= degree, ((*start, k) for k in range(degree + 1))
                )
            )
            indices = list(islice(longer, MOST_PRODUCTS + 1))
            if len(indices) > MOST_PRODUCTS:
                raise ValueError(f"degree {degree} in {variables} variables has over {MOST_PRODUCTS:,} terms")
        return cls(tuple(sorted(indices, key=lambda index: (sum(index), index))))


class SparseLegendre(nn.Module):
    """f(u_1, ..., u_d) = transform(u_1, ..., u_d, sum a_k P_k1(x_1) ... P_kd(x_d)), over `basis.indices`.

    "total" keeps the products with sum k_i <= degree, "hyperbolic" those with prod (k_i + 1) <= degree + 1.
    """

    intervals: Tensor
    degrees: Tensor

    def __init__(
        self,
        *,
        intervals: Sequence[Interval],
        degree: int,
        truncation: str = "total",
        coeffs: Values | None = None,
        transform: Callable[..., Tensor] | None = None,
        key: Key | None = None,
        init_std: float = 0.0,
    ) -> None:
        super().__init__()
        self.register_buffer("intervals", checked_intervals("intervals", intervals))
        self.basis = SparseBasis.truncated(len(intervals), degree, truncation)
        self.register_buffer("degrees", torch.tensor(self.indices).T.contiguous())
        require_transform(transform, "u_1, ..., u_d, p")
        self.degree, self.transform = degree, transform
        count = len(self.indices)
        start = starting_coefficients(count, key, init_std) if coeffs is None else coeffs
        self.coeffs = nn.Parameter(finite("coeffs", start, axes=[1]))
        if len(self.coeffs) != count:
            raise ValueError(f"coeffs has {len(self.coeffs)} entries, but the basis has {count} terms")

    @property
    def indices(self) -> tuple[tuple[int, ...], ...]:
        return self.basis.indices

    def forward(self, *inputs: Values) -> Tensor:
        u = features(inputs, len(self.intervals), self.coeffs)
        x = onto_unit(u, self.intervals)
        table = [torch.ones_like(x), x]
        for k in range(1, self.degree):
            table.append(((2 * k + 1) * x * table[k] - k * table[k - 1]) / (k + 1))
        by_variable = zip(torch.stack(table, dim=-1).unbind(-2), self.degrees, strict=True)
        products, *factors = (values.index_select(-1, degrees) for values, degrees in by_variable)
        raw = math.prod(factors, start=products) @ self.coeffs
        return raw if self.transform is None else self.transform(*u.unbind(-1), raw)

    def penalty_weights(self) -> dict[str, Tensor]:
        return {"coeffs": sparse_legendre_weights(self).to(self.coeffs)}


def sparse_legendre_weights(basis: SparseBasis | SparseLegendre) -> Tensor:
    """1 + k(k + 1) for each term, where k is its total degree."""
    return degree_weights(torch.tensor(basis.indices).sum(1))
