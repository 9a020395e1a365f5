import numpy as np
import pytest
import shapely
import torch
from scipy.special import j0

from drumhead.geometry import Domain
from drumhead.networks.wall import WallNetwork
from drumhead.surrogate.estimates import estimate
from drumhead.surrogate.families import FAMILIES, family_domain
from drumhead.surrogate.laplacian import TOP
from drumhead.surrogate.lattice import DIRECTIONS, lay_lattice
from drumhead.surrogate.placement import place
from drumhead.surrogate.projection import project
from drumhead.surrogate.ritz import _undispersed


def planar(points):
    return np.stack([points.real, points.imag], axis=-1)


@pytest.mark.parametrize("family", FAMILIES)
def test_nodes_are_inside_and_arms_end_at_the_first_wall(family):
    domain = family_domain(family, 0, seed=7)
    placement = place([domain], 300)
    lattice = lay_lattice(placement)
    everywhere = lattice.grid.positions(np.arange(len(lattice.nodes)))
    inside = shapely.contains_xy(domain.geometry, planar(placement.restore(0, everywhere)))
    np.testing.assert_array_equal(lattice.nodes >= 0, inside)

    sites = np.broadcast_to(everywhere[inside, None], lattice.arms.shape)
    rays = shapely.linestrings(planar(placement.restore(0, np.stack([sites, sites + DIRECTIONS], axis=-1))))
    hits = shapely.intersection(rays, domain.geometry.boundary)
    distances = shapely.distance(shapely.get_point(rays, 0), hits) * abs(placement.factors[0])
    np.testing.assert_array_equal(lattice.links < 0, ~shapely.is_empty(hits))
    np.testing.assert_allclose(lattice.arms, np.nan_to_num(distances, nan=1), atol=1e-3)


@pytest.mark.parametrize("family", ["paper", "notched", "parts"])
def test_the_filter_finds_the_lowest_values_of_a_symmetric_operator(family):
    projection = project(place([family_domain(family, 1, seed=7)], 500))
    operator = projection.laplacian.operator
    dense = (operator @ torch.eye(operator.columns.shape[1])[None])[0].double()
    torch.testing.assert_close(dense, dense.T)
    exact = torch.linalg.eigvalsh(dense)
    assert exact[-1] < TOP + 1e-4
    np.testing.assert_allclose(torch.linalg.eigvalsh(projection.operator[0])[:20], exact[:20], rtol=1e-3)


def test_dispersion_is_undone():
    squared = np.linspace(0.01, 2, 20)
    np.testing.assert_allclose(_undispersed(6 * (1 - j0(np.sqrt(squared)))), squared, rtol=2e-4)


def test_the_untrained_operator_converges_to_a_rectangles_spectrum():
    exact = np.sort([np.pi**2 * (m**2 / 4 + n**2) for m in range(1, 12) for n in range(1, 6)])[:20]
    answers = [estimate(WallNetwork(), [Domain(shapely.box(0, 0, 2, 1))], nodes)[0] for nodes in (400, 1600)]
    coarse, fine = (abs(answer.values / exact - 1).mean() for answer in answers)
    assert fine < coarse / 3 < 1e-3
