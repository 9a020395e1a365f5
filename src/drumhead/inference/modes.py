"""Eigenvalues and modes with their first derivatives, repeated values included.

With K u = lambda M u and u' M u = 1, a change of the coefficients leaves the residual
r = (dK - lambda dM) u. Then d lambda = u' r and, away from the eigenspace, (K - lambda M) du = -r.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from scipy import sparse
from scipy.sparse.linalg import SuperLU, splu
from torch import Tensor

from drumhead.fem.pencil import Pencil
from drumhead.fem.problem import sign_weight
from drumhead.geometry.curve import Floats, Indices
from drumhead.inference import checks
from drumhead.inference.checks import Values
from drumhead.inference.forms import Forms
from drumhead.inference.linear import LinearMap, multiplier


@dataclass(frozen=True, eq=False)
class Discrete:
    """Whole clusters of eigenpairs, in the space's own coordinates."""

    forms: Forms
    pencil: Pencil
    values: Floats  # (count,)
    vectors: Floats  # (count, unknowns), orthonormal in the mass
    clusters: Indices  # (count,)
    _factors: dict[int, SuperLU] = field(default_factory=dict)

    def respond(self, residuals: Floats) -> Floats:
        """The changes of the first modes, stacked as their residuals are. The map is its own transpose."""
        size = self.vectors.shape[1]
        residuals = residuals.reshape(-1, size, residuals.shape[1])
        changes = np.zeros(residuals.shape)
        for index in np.flatnonzero(residuals.any(axis=(1, 2))):
            factors = self._factorize(self.clusters[index])
            changes[index] = -factors.solve(np.pad(residuals[index], ((0, factors.shape[0] - size), (0, 0))))[
                :size
            ]
        return changes.reshape(-1, changes.shape[2])

    def _factorize(self, cluster: int) -> SuperLU:
        """K - lambda M, bordered by the condition that a change is orthogonal to the cluster."""
        if cluster not in self._factors:
            members = self.clusters == cluster
            shifted = self.forms.assemble(
                self.pencil.stiffness - self.values[members].mean() * self.pencil.mass
            )
            border = self.pencil.times_mass(self.vectors[members].T)
            # Small, so that these dense rows become pivots only where nothing else can.
            border = sparse.csc_array(border * (1e-6 * abs(shifted.diagonal()).mean() / abs(border).max()))
            bordered = sparse.block_array([[shifted, border], [border.T, None]], format="csc")
            options = {"SymmetricMode": True}
            self._factors[cluster] = splu(bordered, "MMD_AT_PLUS_A", diag_pivot_thresh=0.01, options=options)
        return self._factors[cluster]


class Modes:
    """What `Membrane.solve` returns.

    A repeated value has no derivative of its own. Each copy gets that of their mean, which is exact for
    every symmetric function of them, such as their sum. Likewise only the span of their modes has one.
    """

    values: Tensor  # (k,) ascending, with multiplicity
    errors: Floats  # (k,) estimated relative error of each value

    def __init__(
        self,
        discrete: Discrete,
        coefficients: tuple[Tensor, Tensor, Tensor],
        errors: Floats,
        origin: Floats,
        scale: float,
    ) -> None:
        self._discrete, self.errors, self._origin, self._scale = discrete, errors, origin, scale
        self._a, self._V, self._rho = a, V, rho = coefficients
        self._u, gradients, self._fluxes = discrete.forms.sample(discrete.vectors)
        self._together = discrete.clusters[:, None] == discrete.clusters
        mean = self._together / self._together.sum(axis=1)

        squares = (self._u**2 * discrete.forms.weights).flatten(1)
        energies = (gradients * self._fluxes).sum(dim=0).flatten(1) @ a.flatten() + squares @ V.flatten()
        residuals = energies - torch.from_numpy(discrete.values) * (squares @ rho.flatten())
        self._means = torch.from_numpy(mean @ discrete.values)
        self.values = (
            LinearMap(mean.dot, mean.dot).as_derivative(self._means, residuals)[: len(errors)] / scale**2
        )

    def evaluate(self, points: Values) -> Tensor:
        """The modes at (n, 2) points, as (k, n): the integral of rho u^2 is 1, and they are zero outside."""
        return self._at(points, len(self._means))[: len(self.values)]

    def match(
        self, points: Values, samples: Values, *, indices: Sequence[int] | None = None, within: float = 0.0
    ) -> Tensor:
        """The prediction of measured modes, whose sign and amplitude are arbitrary.

        Row i of `samples` holds mode `indices[i]` (by default mode i) at the points. The result is the
        nearest multiple of that mode or, at a repeated value, the nearest combination of its modes. Values
        `within` a relative distance count as repeated, for modes that may have been mixed or swapped.
        """
        samples = checks.finite("samples", samples)
        rows = np.arange(len(samples)) if indices is None else np.asarray(indices)
        if samples.shape != (len(rows), len(checks.as_tensor(points))):
            raise ValueError(
                f"samples must have a row per mode and a column per point, not {tuple(samples.shape)}"
            )
        if not within >= 0:
            raise ValueError(f"within must not be negative, but is {within}")
        if rows.dtype.kind not in "iu" or not np.isin(rows, np.arange(len(self.values))).all():
            raise ValueError(f"samples must be of modes 0 to {len(self.values) - 1}, not {rows.tolist()}")
        means = self._means.numpy()
        groups = abs(means[rows, None] - means) <= within * abs(means[rows, None])
        modes = self._at(points, int(groups.nonzero()[1].max()) + 1)
        matched = []
        for sample, group in zip(samples, groups, strict=True):
            basis = modes[np.flatnonzero(group)]
            gram = basis @ basis.T
            ridge = (1e-14 * gram.detach().trace() + 1e-300) * torch.eye(len(gram), dtype=gram.dtype)
            matched.append(torch.linalg.solve(gram + ridge, basis @ sample) @ basis)
        return torch.stack(matched)

    def _at(self, points: Values, count: int) -> Tensor:
        """The first `count` modes, which must end with a whole cluster."""
        places = checks.finite("points", points).numpy()
        if places.ndim != 2 or places.shape[1] != 2:
            raise ValueError(f"points must have shape (n, 2), but have {places.shape}")
        discrete, forms, u = self._discrete, self._discrete.forms, self._u[:count]
        sources = (self._V - self._means[:count, None, None] * self._rho) * u
        residuals = forms.load(sources, self._a * self._fluxes[:, :count])
        response = LinearMap(discrete.respond, discrete.respond)
        vectors = response.as_derivative(
            torch.tensor(discrete.vectors[:count]).flatten(), residuals.flatten()
        )
        modes = multiplier(forms.evaluation((places - self._origin) / self._scale))(vectors.view(count, -1))

        # Within a cluster, the only change is the one that keeps its modes orthonormal.
        gram = (u * forms.weights * self._rho).flatten(1) @ u.flatten(1).T
        modes = modes - (gram - gram.detach()) * torch.from_numpy(self._together[:count, :count]) @ modes / 2
        positions = forms.space.mesh.positions(forms.rule.points)
        weight = torch.from_numpy(sign_weight(positions))
        signs = torch.ones(()).copysign((u * forms.weights * weight).sum(dim=(1, 2)))
        return modes * signs[:, None] / self._scale
