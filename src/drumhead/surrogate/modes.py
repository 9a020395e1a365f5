"""The surrogate's modes as functions of the caller's coordinates."""

from dataclasses import dataclass

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.sparse import csr_array

from drumhead.fem.problem import sign_weight
from drumhead.geometry import Domain
from drumhead.geometry.curve import Floats
from drumhead.networks.wall import WallNetwork
from drumhead.surrogate.estimates import estimate
from drumhead.surrogate.lattice import DIRECTIONS, Lattice, lay_lattice
from drumhead.surrogate.placement import CELL_AREA, Complexes, place

_AXES = DIRECTIONS[:3]


def _monomials(offsets: Complexes) -> Floats:
    x, y = offsets.real, offsets.imag
    return np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], axis=-1)


# From the derivatives along the three axes to the coefficients of x, y and of x^2, x y, y^2.
_FROM_SLOPES, _FROM_BENDS = np.linalg.pinv(_monomials(_AXES)[:, 1:3]), np.linalg.inv(_monomials(_AXES)[:, 3:])


@dataclass(frozen=True, eq=False)
class LatticeModes:
    domain: Domain
    count: int
    nodes: int  # the lattice is laid again on use, since it takes more memory than the modes
    source: NDArray[np.float32] | WallNetwork  # the modes at its nodes, or what computes them again

    def __call__(self, points: Floats) -> Floats:
        """(k, n) values at (n, 2) points: the Taylor quadratics of the nearest nodes, blended."""
        placement, geometry = place([self.domain], self.nodes), self.domain.geometry
        lattice = lay_lattice(placement)
        sites = lattice.grid.positions(lattice.cells)
        own_sites = placement.restore(0, sites)
        modes = self._nodal()[: len(sites), : self.count].astype(float)
        modes *= _signs(self.domain, own_sites, modes) * abs(placement.factors[0]) / np.sqrt(CELL_AREA)

        inside = np.flatnonzero(shapely.contains_xy(geometry, *points.T))
        own = points[inside, 0] + 1j * points[inside, 1]
        located = placement.locate(0, own)
        cells, weights = lattice.grid.triangles(0, located)
        corners = lattice.nodes[cells.T]
        weights = np.where(corners < 0, 0, weights.T + 1e-9)
        # A node must not reach across a slit, which shows as a cut link to another node.
        neighbors = lattice.nodes[lattice.grid.around(lattice.owners, lattice.cells)]
        point, corner = np.nonzero((neighbors != lattice.links).any(axis=1)[corners] & (corners >= 0))
        sights = np.stack([own[point], own_sites[corners[point, corner]]], axis=1)
        weights[point, corner] *= shapely.covers(geometry, shapely.linestrings(sights.real, sights.imag))
        weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1e-12)

        terms = weights[..., None] * _monomials(located[:, None] - sites[corners])
        columns = 6 * np.maximum(corners, 0)[..., None] + np.arange(6)
        rows = np.zeros(len(points) + 1, dtype=np.intp)
        rows[inside + 1] = 18
        blend = csr_array((terms.ravel(), columns.ravel(), rows.cumsum()), (len(points), 6 * len(sites)))
        return (blend @ _taylor(lattice, modes).reshape(-1, self.count)).T

    def _nodal(self) -> NDArray[np.float32]:
        if isinstance(self.source, np.ndarray):
            return self.source
        [again] = estimate(self.source, [self.domain], self.nodes)
        assert again is not None
        return again.nodal


def _taylor(lattice: Lattice, modes: Floats) -> Floats:
    """(nodes, 6, k) coefficients of `_monomials`, from parabolas along the axes, zero at the wall."""
    arms = lattice.arms[..., None].astype(float)
    slopes = (np.where(lattice.links[..., None] < 0, 0, modes[lattice.links]) - modes[:, None]) / arms
    bends = (slopes[:, :3] + slopes[:, 3:]) / (arms[:, :3] + arms[:, 3:])
    slopes = slopes[:, :3] - bends * arms[:, :3]
    return np.concatenate([modes[:, None], _FROM_SLOPES @ slopes, _FROM_BENDS @ bends], axis=1)


def _signs(domain: Domain, sites: Complexes, modes: Floats) -> Floats:
    """Those that `solve` gives, by the integral against a weight without symmetry."""
    controls = domain.boundary.controls.reshape(-1, 2)
    origin = (controls.min(axis=0) + controls.max(axis=0)) / 2
    box = np.reshape(domain.geometry.bounds, (2, 2))  # the weight scales with the farthest point
    points = np.concatenate([np.stack([sites.real, sites.imag], axis=1), box])
    return np.copysign(1, sign_weight(points - origin)[: len(sites)] @ modes)
