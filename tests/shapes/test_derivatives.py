import numpy as np
import pytest

from drumhead import solve
from drumhead.fem.shape_derivative import shape_gradients
from drumhead.shapes.families import Design, fourier_family, polygon_family
from drumhead.shapes.response import solved_response
from drumhead.shapes.size import Size

L_SHAPE = np.array([(0, 0), (0, 1), (-1, 1), (-1, -1), (1, -1), (1, 0)], dtype=float)


def test_moving_a_side_of_a_rectangle_gives_the_closed_form():
    spectrum = solve(np.array([(0, 0), (2, 0), (2, 1), (0, 1)]) + 100.0, 3, tol=1e-8)
    gradients = shape_gradients(spectrum.modes, spectrum.values, np.array([[0, 0], [1, 1], [2, 2]]))
    widening = (spectrum.domain.boundary.controls[..., 0] - 100) / 2
    slopes = np.tensordot(widening, gradients.real, 2)
    assert slopes == pytest.approx(-2 * np.pi**2 * np.array([1, 4, 9]) / 2**3, rel=1e-6)


def test_a_ripple_splits_the_discs_double_eigenvalue_as_rayleigh_found():
    family = fourier_family(4, 24)
    disc = solved_response(Design.of_radii(family, np.ones_like(family.angles)), 3, Size("area", np.pi), 1e-7)
    for step in 1e-3 * np.eye(9)[3:5]:  # cos 2 theta, then sin 2 theta
        changes = np.linalg.eigvalsh(disc.matrix(step)) / disc.values - 1
        assert changes == pytest.approx([0, -1e-3, 1e-3], abs=1e-6)


@pytest.mark.parametrize("size", [Size("area", 2.0), Size("perimeter", 3.0)])
@pytest.mark.parametrize("kind", ["smooth", "re-entrant", "two parts"])
def test_slopes_match_finite_differences(kind, size):
    family = fourier_family(4, 12)
    design = Design.of_radii(family, 1 + 0.25 * np.cos(3 * family.angles) + 0.1 * np.sin(2 * family.angles))
    if kind == "re-entrant":
        design = Design(polygon_family(6), L_SHAPE.T.reshape(1, -1), np.zeros(1, dtype=complex))
    if kind == "two parts":
        design = Design(family, design.parameters * [[1], [0.8]], np.array([-2, 2 + 0j]))
    step = 5e-4 * np.random.default_rng(0).normal(size=design.parameters.size)
    here, ahead, behind = (solved_response(design.moved(t * step), 3, size, 1e-7) for t in (0, 1, -1))
    expected = (ahead.values - behind.values) / 2
    assert (step @ here.slopes)[:3] == pytest.approx(expected, abs=2e-4 * np.abs(expected).max())


def test_the_fourier_outline_follows_its_radius():
    family = fourier_family(3, 48)

    def radius(angles):
        return 1 + 0.2 * np.cos(2 * angles) - 0.1 * np.sin(3 * angles)

    points = Design.of_radii(family, radius(family.angles)).domain.boundary.flatten(1e-4) @ [1, 1j]
    assert np.abs(points) == pytest.approx(radius(np.angle(points)), abs=2e-4)


def test_outlines_that_cross_overlap_or_degenerate_are_unsound():
    def polygon(points):
        return Design(
            polygon_family(len(points)), np.array(points, float).T.reshape(1, -1), np.zeros(1, complex)
        )

    family = fourier_family(2, 12)
    disc = Design.of_radii(family, np.ones_like(family.angles))
    assert disc.sound and polygon(L_SHAPE).sound
    assert not polygon([(0, 0), (3, 0), (3, 3), (1, -1), (0, 3)]).sound
    assert not polygon([(0, 0), (100, 0), (0, 1)]).sound
    assert not disc.moved(np.array([0, 0, 0, 1.1, 0])).sound
    assert not Design(family, disc.parameters.repeat(2, axis=0), np.array([0, 1 + 0j])).sound
    assert not Design(family, disc.parameters * [[1], [0.5]], np.zeros(2, complex)).sound
