import numpy as np
import pytest
import shapely

from drumhead.geometry import Curve, Domain
from drumhead.geometry.alignment import alignment, scaling
from drumhead.geometry.random_domains import random_domain


def regular(sides):
    angles = 2 * np.pi * np.arange(sides) / sides
    return Domain(np.stack([np.cos(angles), np.sin(angles)], axis=1))


SHAPES = {
    **{f"random {index}": random_domain(index) for index in range(6)},
    **{f"regular {sides}": regular(sides) for sides in (3, 4, 5, 6)},
    "disc": Domain(Curve.arc((0, 0), 1)),
    "parallelogram": Domain([(0, 0), (3, 0), (4, 1), (1, 1)]),
    "L": Domain([(0, 0), (2, 0), (2, 1), (1, 1), (1, 2), (0, 2)]),
    "pinwheel": Domain([(1j**k * z).view("2f8") for k in range(4) for z in np.array([3, 3 + 1j, 1 + 1j])]),
}


def mismatch(first, second):
    return shapely.symmetric_difference(first.geometry, second.geometry).area


@pytest.mark.parametrize("name", SHAPES)
def test_congruent_domains_have_one_image(name):
    domain, rng = SHAPES[name], np.random.default_rng(0)
    for mirror in (1, -1, 1, -1):
        angle = rng.uniform(0, 2 * np.pi)
        rotation = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        moved = domain.transformed(rng.uniform(0.01, 100) * rotation * [1, mirror], rng.normal(size=2) * 50)
        assert mismatch(alignment(moved).apply(moved), alignment(domain).apply(domain)) < 2e-4


def test_extra_vertices_along_an_edge_change_nothing():
    plain = Domain([(0, 0), (4, 0), (3, 2), (0, 1)])
    dense = Domain([(0, 1), (3, 2), *((x, 0) for x in np.linspace(4, 0, 30))])
    np.testing.assert_allclose(alignment(dense).matrix, alignment(plain).matrix, atol=1e-12)


@pytest.mark.parametrize("index", range(8))
def test_the_image_obeys_the_papers_rules(index):
    domain = random_domain(index)
    outline = alignment(domain).apply(domain).geometry.exterior
    points = shapely.get_coordinates(outline.interpolate(np.arange(4000) / 4000, normalized=True))
    covariance = np.cov(points.T)
    assert abs(covariance[0, 1]) < 1e-5 and covariance[0, 0] < covariance[1, 1]
    for coordinate in (points - points.mean(axis=0)).T:
        assert coordinate[coordinate < 0].std() < coordinate[coordinate > 0].std() + 3e-4
    low, high = np.reshape(outline.bounds, (2, 2))
    np.testing.assert_allclose([*(low + high), (high - low).max()], 1, atol=1e-4)


def test_a_square_comes_upright():
    assert alignment(regular(4)).apply(regular(4)).area == pytest.approx(1)


def test_scaling_does_not_turn_and_inverts():
    frame = scaling(Domain([(2, 1), (6, 1), (6, 3), (2, 3)]))
    np.testing.assert_allclose(frame([(2, 1), (6, 3)]), [(0, 0.25), (1, 0.75)])
    assert frame.scale == 0.25
    turning = alignment(SHAPES["L"])
    np.testing.assert_allclose(turning.inverse()(turning([(0.3, 7)])), [(0.3, 7)])
