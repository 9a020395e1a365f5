"""Nodes that carry fields, and the diffusion operators between them."""

import math
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Self

import numpy as np
import skfem
import torch
from scipy import sparse
from skfem.models import laplace, unit_load
from torch import Tensor

from drumhead.fem import triangulate
from drumhead.geometry import Domain
from drumhead.geometry.curve import Floats, Indices, Mask
from drumhead.geometry.domain import Shape
from drumhead.inference import checks
from drumhead.inference.checks import Values
from drumhead.inference.interpolation import on_lattice, on_triangles
from drumhead.inference.linear import multiplier

MOST_NODES = 1_000_000


class Grid:
    """A rod, a rectangle or the mesh of a domain. A field on it is a tensor of shape (..., *shape).

    The operators are linear finite elements with lumped mass, which on a rod or rectangle are the usual
    three- and five-point stencils. They are of second order, conserve `integral`, and let nothing flow
    through the boundary.
    """

    shape: tuple[int, ...]
    points: Tensor  # (*shape, dimensions)
    weights: Tensor  # (*shape,); the length or area that each node stands for
    boundary: Tensor  # (*shape,) booleans
    bounds: tuple[tuple[float, float], ...]  # of each coordinate
    uniform: bool  # evenly spaced along each axis
    triangles: Indices | None  # of a mesh, for plotting
    stiffness: sparse.csr_array  # between the flattened nodes

    def __init__(
        self,
        points: Floats,
        weights: Floats,
        boundary: Mask,
        stiffness: sparse.sparray,
        interpolation: Callable[[Floats], sparse.sparray],
        *,
        uniform: bool = False,
        triangles: Indices | None = None,
    ) -> None:
        self.shape, self.uniform, self.stiffness = weights.shape, uniform, sparse.csr_array(stiffness)
        self.points, self.weights, self.boundary = map(torch.tensor, (points, weights, boundary))
        self.bounds = tuple((float(axis.min()), float(axis.max())) for axis in points.T)
        self._interpolation, self.triangles = interpolation, triangles

        edges = sparse.triu(stiffness, k=1).tocoo()
        nodes = sparse.eye_array(weights.size, format="csr")
        difference = nodes[edges.col] - nodes[edges.row]
        divergence = sparse.diags_array(1 / weights.ravel()) @ difference.T @ sparse.diags_array(edges.data)
        self._difference, self._mean = multiplier(difference), multiplier(abs(difference) / 2)
        self._divergence, self._laplacian = multiplier(divergence), multiplier(divergence @ difference)

    @classmethod
    def rod(cls, nodes: int | Values, *, interval: tuple[float, float] = (0.0, 1.0)) -> Self:
        """So many evenly spaced nodes, both ends of the interval included, or nodes at these positions."""
        return cls._lattice([_axis(nodes, interval)])

    @classmethod
    def rectangle(
        cls, nodes: tuple[int, int], *, bounds: Sequence[tuple[float, float]] = ((0.0, 1.0), (0.0, 1.0))
    ) -> Self:
        """Evenly spaced nodes; fields are indexed [along x, along y]."""
        if np.shape(nodes) != (2,) or len(bounds) != 2:
            raise ValueError("a rectangle needs two numbers of nodes and two pairs of bounds")
        return cls._lattice([_axis(count, ends) for count, ends in zip(nodes, bounds, strict=True)])

    @classmethod
    def mesh(cls, domain: Shape, *, size: float) -> Self:
        """The corners of triangles whose edges are about `size` long."""
        domain = Domain.of(domain)
        if not size > 0:
            raise ValueError(f"size must be positive, but is {size}")
        _check_count(domain.area / size**2)
        mesh = triangulate(domain, size=size)
        triangles = skfem.MeshTri(mesh.points.T.copy(), mesh.triangles.T.copy())
        basis = skfem.Basis(triangles, skfem.ElementTriP1())
        boundary = np.isin(np.arange(len(mesh.points)), triangles.boundary_nodes())
        interpolation = partial(on_triangles, domain, mesh.points, mesh.triangles)
        weights, stiffness = unit_load.assemble(basis), laplace.assemble(basis)
        return cls(mesh.points, weights, boundary, stiffness, interpolation, triangles=mesh.triangles)

    @classmethod
    def _lattice(cls, axes: list[Floats]) -> Self:
        _check_count(math.prod(map(len, axes)))
        gaps = [np.diff(axis) for axis in axes]
        masses = [np.convolve(gap, [0.5, 0.5]) for gap in gaps]
        terms = []
        for index, gap in enumerate(gaps):
            factors = [sparse.diags_array(mass) for mass in masses]
            diagonals = [-1 / gap, np.convolve(1 / gap, [1, 1]), -1 / gap]
            factors[index] = sparse.diags_array(diagonals, offsets=[-1, 0, 1])
            terms.append(reduce(partial(sparse.kron, format="csr"), factors))
        weights = reduce(np.multiply.outer, masses)
        return cls(
            np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1),
            weights,
            np.pad(np.zeros(np.subtract(weights.shape, 2), dtype=bool), 1, constant_values=True),
            sum(terms[1:], terms[0]),
            partial(on_lattice, axes),
            uniform=all(np.ptp(gap) <= 1e-4 * gap.mean() for gap in gaps),
        )

    @property
    def x(self) -> Tensor:
        return self.points[..., 0]

    @property
    def y(self) -> Tensor:
        if len(self.bounds) == 1:
            raise AttributeError("a rod has no y")
        return self.points[..., 1]

    def laplacian(self, u: Tensor) -> Tensor:
        return self._unflatten(self._laplacian(self._flatten("u", u)))

    def div_flux(self, diffusivity: Values, u: Tensor) -> Tensor:
        """div(D grad u), for a number D or a field; between two nodes D takes the mean of its values."""
        diffusivity = checks.as_tensor(diffusivity, "diffusivity")
        if math.prod(diffusivity.shape[-len(self.shape) :]) == 1:
            return diffusivity * self.laplacian(u)
        flux = self._mean(self._flatten("diffusivity", diffusivity)) * self._difference(self._flatten("u", u))
        return self._unflatten(self._divergence(flux))

    def integral(self, u: Tensor) -> Tensor:
        return self._flatten("u", u) @ self.weights.flatten()

    def sensors(self, points: Values) -> Callable[[Tensor], Tensor]:
        """The function that reads fields (..., *shape) at (m, 2) points, or (m,) on a rod, as (..., m)."""
        places = checks.finite("points", points).numpy()
        places = places[:, None] if places.ndim == len(self.bounds) == 1 else places
        if places.shape[1:] != (len(self.bounds),):
            raise ValueError(f"points must have shape (m, {len(self.bounds)}), but have {places.shape}")
        read = multiplier(self._interpolation(places))
        return lambda u: read(self._flatten("u", u))

    def _flatten(self, name: str, field: Values) -> Tensor:
        field = checks.as_tensor(field, name)
        if field.shape[-len(self.shape) :] != self.shape:
            raise ValueError(f"{name} has shape {tuple(field.shape)}, but the grid has shape {self.shape}")
        return field if len(self.shape) == 1 else field.flatten(-2)

    def _unflatten(self, field: Tensor) -> Tensor:
        return field if len(self.shape) == 1 else field.unflatten(-1, self.shape)

    def __repr__(self) -> str:
        return f"Grid(shape={self.shape}, bounds={self.bounds})"


def _axis(nodes: int | Values, interval: tuple[float, float]) -> Floats:
    if isinstance(nodes, int | np.integer):
        _check_count(int(nodes))
        checks.finite("the interval", interval)
        nodes = np.linspace(*checks.interval("the interval", interval), max(nodes, 1))
    axis = checks.increasing("nodes", nodes)
    if len(axis) < 3:
        raise ValueError("a grid needs at least 3 nodes along each axis")
    return axis


def _check_count(nodes: float) -> None:
    if nodes > MOST_NODES:
        raise ValueError(f"the grid would have about {nodes:.0f} nodes; the limit is {MOST_NODES:,}")
