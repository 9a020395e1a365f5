"""Fields on fixed nodes, as sums of fixed modes with learnable coefficients `Z`."""

import math
from typing import Any, Self

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from drumhead.approx.arguments import (
    Key,
    Nodes,
    Values,
    checked_intervals,
    finite,
    onto_unit,
    require_at_least,
    require_nodes,
    require_positive,
    starting_coefficients,
)
from drumhead.approx.covariance import leading_modes, squared_exponential, weighted_modes
from drumhead.approx.sparse_polynomials import SparseBasis
from drumhead.geometry.curve import Floats


class _NodalBasis(nn.Module):
    """Calling it gives the field at every node."""

    points: Tensor | None  # (*shape, dimension), where they are known
    modes: Tensor  # (*shape, count)

    def __init__(self, points: Tensor | None, modes: Tensor, coefficients: Tensor) -> None:
        super().__init__()
        self.register_buffer("points", points)
        self.register_buffer("modes", modes)
        self.Z = nn.Parameter(coefficients)

    def k(self) -> Tensor:
        """The exponential of the field, which is positive."""
        return self().exp()

    def check_domain(self, domain: Nodes) -> None:
        name, shape, ours = type(self).__name__, tuple(self.modes.shape[:-1]), self.points
        if shape != domain.weights.shape:
            raise ValueError(
                f"this {name} was built on another domain: its nodes have shape {shape}, "
                f"not {tuple(domain.weights.shape)}"
            )
        if ours is not None:
            theirs, extent = domain.points.to(ours), (ours - ours.flatten(0, -2)[0]).abs().max()
            if theirs.shape != ours.shape or (theirs - ours).abs().max() > 1e-6 * extent:
                raise ValueError(f"this {name} was built on another domain: its nodes lie elsewhere")


class KLBasis(_NodalBasis):
    """A Karhunen-Loeve expansion, sigma_psi0 Z_0 + sum sqrt(eigenvalues_i) modes_i Z_i.

    With standard normal Z it is a Gaussian random field. The constant nearly repeats the first mode, so a fit
    should put that unit prior on Z. Every constructor takes `sigma_psi0`, `key` and `init_std`.
    """

    eigenvalues: Tensor

    def __init__(
        self,
        eigenvalues: Values,
        modes: Values,
        *,
        points: Tensor | None = None,
        sigma_psi0: float = 1.0,
        key: Key | None = None,
        init_std: float = 0.0,
    ) -> None:
        values, vectors = finite("eigenvalues", eigenvalues, axes=[1]), finite("modes", modes, axes=[2, 3, 4])
        if vectors.shape[-1] != len(values) or (values < 0).any():
            raise ValueError("each mode needs one eigenvalue, which must not be negative")
        if not 0 <= sigma_psi0 < math.inf:
            raise ValueError(f"sigma_psi0 must be finite and not negative, not {sigma_psi0}")
        super().__init__(points, vectors, starting_coefficients(len(values) + 1, key, init_std))
        self.register_buffer("eigenvalues", values)
        self.sigma_psi0 = sigma_psi0

    def forward(self) -> Tensor:
        return self.sigma_psi0 * self.Z[0] + self.modes @ (self.eigenvalues.sqrt() * self.Z[1:])

    @classmethod
    def from_domain(
        cls, domain: Nodes, *, length_scale: float, sigma: float = 1.0, n_modes: int = 20, **options: Any
    ) -> Self:
        """Mass-orthonormal modes of sigma^2 exp(-r^2 / (2 length_scale^2)) on a grid or mesh."""
        require_nodes(domain)
        return cls._from_kernel(domain.points, domain.weights, length_scale, sigma, n_modes, **options)

    @classmethod
    def from_mesh(
        cls, points: Values, length_scale: float, sigma: float = 1.0, *, n_modes: int = 20, **options: Any
    ) -> Self:
        """The same kernel on (n,) or (*shape, dimension) coordinates, with no masses."""
        nodes = finite("points", points, axes=[1, 2, 3, 4])
        nodes = nodes[:, None] if nodes.ndim == 1 else nodes
        return cls._from_kernel(nodes, torch.ones(nodes.shape[:-1]), length_scale, sigma, n_modes, **options)

    @classmethod
    def from_covariance_operator(cls, A: Any, M: Any, n_modes: int = 20, **options: Any) -> Self:
        """Modes of A phi = lambda M phi, where A = M C M for a nodal covariance C. Either may be sparse."""
        operator, mass = _symmetric("A", A), _symmetric("M", M)
        if operator.shape != mass.shape or mass.diagonal().min() <= 0:
            raise ValueError(f"M must be a positive definite matrix of A's shape {operator.shape}")
        return cls(*leading_modes(operator, mass, n_modes), **options)

    @classmethod
    def from_lumped_covariance(
        cls, covariance_operator: Any, lumped_mass: Values, n_modes: int = 20, **options: Any
    ) -> Self:
        """Modes of the nodal covariance C itself, orthonormal in a diagonal mass of the field's shape."""
        covariance, masses = _symmetric("covariance_operator", covariance_operator), _masses(lumped_mass)
        if covariance.shape[0] != masses.size:
            raise ValueError(
                f"lumped_mass has {masses.size} entries for a covariance of shape {covariance.shape}"
            )
        return cls(*weighted_modes(covariance.dot, masses, n_modes), **options)

    @classmethod
    def _from_kernel(
        cls, points: Tensor, masses: Tensor, length_scale: float, sigma: float, n_modes: int, **options: Any
    ) -> Self:
        require_positive(length_scale=length_scale, sigma=sigma)
        points = finite("points", points, axes=[masses.ndim + 1]).cpu()
        kernel = squared_exponential(points.flatten(0, -2).numpy() / length_scale)
        values, modes = weighted_modes(kernel, _masses(masses), n_modes)
        return cls(sigma**2 * values, modes, points=points, **options)


class GRFBasis(_NodalBasis):
    """sum Z_k prod_i cos(k_i pi s_i), where s runs from 0 to 1 along each side of a rectangle."""

    def forward(self) -> Tensor:
        return self.modes @ self.Z

    @classmethod
    def from_domain(cls, domain: Nodes, *, M: int, init_std: float = 0.1, key: Key | None = None) -> Self:
        """Cosines of total degree up to M on the domain's bounds, in `SparseLegendre`'s order.

        Without a key the coefficients start at zero.
        """
        require_nodes(domain)
        require_at_least(0, M=M)
        points = finite("points", domain.points, axes=[2, 3, 4]).cpu()
        angles = math.pi / 2 * (1 + onto_unit(points, checked_intervals("bounds", domain.bounds)))
        degrees = torch.tensor(SparseBasis.truncated(points.shape[-1], M).indices)
        modes = torch.cos(angles.unsqueeze(-2) * degrees).prod(-1)
        return cls(points, modes, starting_coefficients(len(degrees), key, 0 if key is None else init_std))


def _masses(values: Values) -> Floats:
    masses = finite("lumped_mass", values, axes=[1, 2, 3]).cpu().numpy()
    if masses.min() <= 0:
        raise ValueError("every lumped mass must be positive")
    return masses


def _symmetric(name: str, values: Any) -> Any:
    """A dense or sparse matrix, checked on one vector because a copy of a dense one may not fit in memory."""
    matrix = (
        sparse.csc_array(values, dtype=float) if sparse.issparse(values) else np.asarray(values, dtype=float)
    )
    if matrix.ndim == 2 and matrix.shape[0] == matrix.shape[1] > 0:
        probe = np.random.default_rng(0).standard_normal(matrix.shape[0])
        if np.linalg.norm(matrix @ probe - matrix.T @ probe) <= 1e-5 * np.linalg.norm(matrix @ probe):
            return matrix
    raise ValueError(f"{name} must be a square, symmetric matrix without NaN")
