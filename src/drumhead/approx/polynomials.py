"""Polynomial expansions of one variable. All act elementwise on inputs of any shape."""

import math
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from drumhead.approx.arguments import (
    Interval,
    Values,
    checked_intervals,
    finite,
    require_at_least,
    require_transform,
)

# A family is given by its monic recurrence q[k + 1] = x q[k] - beta(k) q[k - 1] and its leading coefficients.
RECURRENCES: dict[str, tuple[Callable[[int], float], Callable[[int], float]]] = {
    "legendre": (lambda k: k**2 / (4 * k**2 - 1), lambda k: math.comb(2 * k, k) / 2**k),
    "chebyshev": (lambda k: 0.5 if k == 1 else 0.25, lambda k: 2.0 ** max(k - 1, 0)),
    "monomial": (lambda k: 0.0, lambda k: 1.0),
}
MOST_TERMS = 512  # leading coefficients overflow at about 1,000


class _Series:
    """Clenshaw's sum, at two tensor operations a degree: on small arrays their number is the cost."""

    def __init__(self, family: str, count: int) -> None:
        self.betas, leading = ([rule(k) for k in range(count)] for rule in RECURRENCES[family])
        self.leading = torch.tensor(leading, dtype=torch.float64)

    def __call__(self, coefficients: Tensor, x: Tensor) -> Tensor:
        *terms, total = (coefficients * self.leading.to(coefficients)).unbind()
        if not terms:
            return total + 0 * x
        later, total = total, torch.addcmul(terms.pop(), x, total)
        while terms:
            beta = self.betas[len(terms)]
            later, total = total, torch.addcmul(torch.sub(terms.pop(), later, alpha=beta), x, total)
        return total


class Legendre(nn.Module):
    """f(u) = transform(u, sum a_k P_k(x)), where x is u mapped from `interval` onto [-1, 1].

    `clip` limits u first, so the transform sees the clipped input too.
    """

    def __init__(
        self,
        coeffs: Values,
        interval: Interval = (0.0, 1.0),
        transform: Callable[[Tensor, Tensor], Tensor] | None = None,
        clip: Interval | None = None,
    ) -> None:
        super().__init__()
        self.coeffs = _coefficients("coeffs", coeffs)
        low, high = self.interval = tuple(checked_intervals("interval", [interval])[0].tolist())
        require_transform(transform, "u, p")
        self.transform = transform
        self.clip = None if clip is None else _limits(clip)
        self._series = _Series("legendre", len(self.coeffs))
        self._slope = 2 / (high - low)
        self._intercept = torch.tensor((low + high) / (low - high), dtype=torch.float64)

    def forward(self, u: Values) -> Tensor:
        coeffs = self.coeffs
        u = torch.as_tensor(u, dtype=coeffs.dtype, device=coeffs.device)
        if self.clip is not None:
            u = u.clamp(*self.clip)
        raw = self._series(coeffs, torch.add(self._intercept, u, alpha=self._slope))
        return raw if self.transform is None else self.transform(u, raw)

    def penalty_weights(self) -> dict[str, Tensor]:
        return {"coeffs": degree_weights(torch.arange(len(self.coeffs))).to(self.coeffs)}


class _Expansion(nn.Module):
    family: str

    def __init__(self, params: Values) -> None:
        super().__init__()
        self.params = _coefficients("params", params)
        self._series = _Series(self.family, len(self.params))

    def forward(self, x: Values) -> Tensor:
        params = self.params
        return self._series(params, torch.as_tensor(x, dtype=params.dtype, device=params.device))

    def penalty_weights(self) -> dict[str, Tensor]:
        return {"params": degree_weights(torch.arange(len(self.params))).to(self.params)}


class LegendreExpansion(_Expansion):
    """sum a_k P_k(x), for x already on [-1, 1]."""

    family = "legendre"


class ChebyshevExpansion(_Expansion):
    """sum a_k T_k(x), for x already on [-1, 1]."""

    family = "chebyshev"


class MonomialExpansion(_Expansion):
    """sum a_k u^k."""

    family = "monomial"


def mono_to_legendre(mono_coeffs: Values, n_leg_terms: int, offset: float = 0.0) -> Tensor:
    """The `n_leg_terms` coefficients of the `Legendre` nearest in L2 on [0, 1] to offset + sum m_k u^k."""
    require_at_least(1, n_leg_terms=n_leg_terms)
    polynomial = np.polynomial.Polynomial(finite("mono_coeffs", mono_coeffs, axes=[1]).cpu().numpy())
    polynomial += finite("offset", offset, axes=[0]).item()
    exact = polynomial.convert(domain=[0, 1], kind=np.polynomial.Legendre).coef
    # The polynomials are orthogonal, so dropping the last terms is the least-squares fit.
    return torch.from_numpy(np.pad(exact, (0, n_leg_terms))[:n_leg_terms])


def degree_weights(degrees: Tensor) -> Tensor:
    """1 + k(k + 1), the Tikhonov weight that damps high degrees first."""
    return (1 + degrees * (degrees + 1)).double()


def _coefficients(name: str, values: Values) -> nn.Parameter:
    coefficients = finite(name, values, axes=[1])
    if len(coefficients) > MOST_TERMS:
        raise ValueError(f"{name} has {len(coefficients)} terms; the limit is {MOST_TERMS}")
    return nn.Parameter(coefficients)


def _limits(clip: Interval) -> Interval:
    """Unlike an interval, these may be infinite."""
    if np.shape(clip) != (2,) or not clip[0] < clip[1]:
        raise ValueError(f"clip must be a pair (lo, hi) with lo less than hi, not {clip}")
    return float(clip[0]), float(clip[1])
