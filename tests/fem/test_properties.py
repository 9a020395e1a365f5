"""What must hold on any domain, checked on seeded random ones and on awkward ones."""

import contextlib

import numpy as np
import pytest
import shapely

from drumhead import Curve, Domain, ShapeError, solve
from drumhead.fem.assembly import element_matrices
from drumhead.fem.element import Element
from drumhead.geometry.random_domains import random_domain

DOMAINS = [random_domain(index, seed=41) for index in range(8)]
each_domain = pytest.mark.parametrize("domain", DOMAINS, ids=range(len(DOMAINS)))

SEMICIRCLES = [Curve.arc((0, 0), 1, 0, np.pi), *(Curve.arc((x, 0), 0.5, np.pi, -np.pi) for x in (-0.5, 0.5))]
AWKWARD = {
    "slit": [(0, 0), (1, 0), (1, 0.5 - 1e-7), (0.4, 0.5), (1, 0.5 + 1e-7), (1, 1), (0, 1)],
    "hairline slot": shapely.box(0, 0, 1, 1) - shapely.box(0.4, 0.5, 2, 0.5 + 1e-6),
    "pinhole": [Curve.arc((0, 0), 1), Curve.arc((0.3, 0), 1e-5)],
    "hole within the bulge of an arc": [Curve.arc((0, 0), 1), Curve.arc((0.9, 0.4), 0.005)],
    "tangent circles": [Curve.arc((0, 0), 1), Curve.arc((0.5, 0), 0.5)],
    "hole that touches a side": shapely.Polygon(
        shapely.box(0.1, 0.1, 3, 3).exterior, [[(1.3, 0.1), (2, 1), (1, 1)]]
    ),
    "tangent circles whose chords line up": [Curve.arc((0, 0), 1), Curve.arc((0.78, 0), 0.22)],
    "holes that touch": shapely.box(0, 0, 4, 4) - shapely.box(1, 1, 2, 2) - shapely.box(2, 2, 3, 3),
    "cusps": Curve.join(SEMICIRCLES),
    "one segment": Curve.bezier([[(0, 0), (2, 1), (-2, 1), (0, 0)]]),
    "handle of no length": Curve.join(
        [Curve.bezier([[(1, 0), (1, 0), (1, 1), (0, 1)]]), Curve.polyline([(0, 1), (0, 0), (1, 0)])]
    ),
}


@each_domain
def test_rigid_motions_and_scaling(domain):
    random = np.random.default_rng(len(domain.boundary))
    orthogonal, scale = np.linalg.qr(random.standard_normal((2, 2)))[0], 10 ** random.uniform(-6, 6)
    moved = domain.transformed(scale * orthogonal, scale * random.uniform(-50, 50, 2))
    assert solve(moved, 20).values * scale**2 == pytest.approx(solve(domain, 20).values, rel=1e-4)


@each_domain
def test_a_smaller_domain_has_larger_values(domain):
    hole = domain.geometry.representative_point()
    smaller = Domain(
        [*domain.rings, Curve.arc((hole.x, hole.y), domain.geometry.boundary.distance(hole) / 2)]
    )
    assert (solve(smaller).values > solve(domain).values * (1 - 1e-4)).all()


@each_domain
def test_faber_krahn_and_friedlander(domain):
    dirichlet, neumann = solve(domain).values, solve(domain, 11, boundary="neumann").values
    assert domain.area * dirichlet[0] > 18.168414
    assert (neumann[1:] < dirichlet).all()


@pytest.mark.parametrize("boundary", ["dirichlet", "neumann"])
def test_gww_drums_sound_alike(boundary):
    first = [(1, -3), (3, -1), (3, 1), (-1, 1), (-1, 3), (-3, 1), (-1, -1), (1, -1)]
    second = [(1, -3), (1, -1), (3, -1), (1, 1), (-1, 1), (-1, 3), (-3, 3), (-3, 1)]
    spectra = [solve(drum, 60, tol=1e-5, boundary=boundary).values for drum in (first, second)]
    assert spectra[0] == pytest.approx(spectra[1], rel=1e-5)


@pytest.mark.parametrize("boundary", ["dirichlet", "neumann"])
@pytest.mark.parametrize("shape", [*DOMAINS, *AWKWARD.values()], ids=[*range(len(DOMAINS)), *AWKWARD])
def test_errors_hold_against_a_far_finer_solve(shape, boundary):
    truth = solve(shape, 8, tol=1e-7, boundary=boundary).values
    for tol in (1e-2, 1e-4):
        spectrum = solve(shape, 8, tol=tol, boundary=boundary)
        assert (
            np.abs(spectrum.values - truth) <= np.minimum(1.5 * spectrum.errors + 1e-7, tol) * truth
        ).all()


def scribbles(seed, count):
    """Cubics with random handles, some of no length: hairpins, cusps and corners on tight curves."""
    random, found = np.random.default_rng(seed), []
    while len(found) < count:
        sides = random.integers(2, 7)
        angles = np.sort(random.uniform(0, 2 * np.pi, sides))
        starts = np.stack([np.cos(angles), np.sin(angles)], axis=1) * random.uniform(0.4, 1, (sides, 1))
        ends = np.roll(starts, -1, axis=0)
        first, last = random.normal(0, 0.3, (2, sides, 2)) * (random.random((2, sides, 1)) > 0.25)
        with contextlib.suppress(ShapeError):
            found.append(Domain(Curve.bezier(np.stack([starts, starts + first, ends + last, ends], axis=1))))
    return found


def test_curved_elements_never_fold_so_the_area_is_exact():
    for domain in scribbles(seed=5, count=40):
        mesh = solve(domain, 4).modes.space.mesh
        _, masses = element_matrices(mesh, Element(4).rule())
        assert masses[:, :3, :3].sum() == pytest.approx(1, abs=1e-7)


def test_a_drawn_cusp_whose_sides_cross_a_little():
    def drop(slip):
        return Curve.bezier([[(0, 0), (-slip, 1), (1, 2), (0, 2)], [(0, 2), (-1, 2), (slip, 1), (0, 0)]])

    assert solve(drop(2e-3), 3).values == pytest.approx(solve(drop(0), 3).values, rel=5e-3)


def test_a_hairline_spike_changes_nothing():
    spiked = [(0, 0), (1, 0), (1, 0.5 - 1e-6), (3, 0.5), (1, 0.5 + 1e-6), (1, 1), (0, 1)]
    assert solve(spiked, 1, tol=1e-3).values == pytest.approx(2 * np.pi**2, rel=1e-3)


def test_a_polygon_of_many_sides_follows_its_series():
    """lambda / j^2 = 1 + 4 zeta(3) / n^3 + O(n^-5) for the regular n-gon of area pi."""
    angles = 2 * np.pi * np.arange(300) / 300
    spectrum = solve(np.stack([np.cos(angles), np.sin(angles)], axis=1), 1, tol=1e-8)
    ratio = spectrum.values[0] * spectrum.domain.area / np.pi / 2.404825557695773**2
    assert ratio == pytest.approx(1 + 4 * 1.2020569032 / 300**3, rel=1e-8)
