"""Hairline slits, whose walls the quicker way of meshing refines down to their width."""

import numpy as np
import pytest
import shapely

from drumhead import Curve, solve

SQUARE = shapely.box(0, 0, 1, 1)
FEW = 1500  # elements, with their layers; that way gives over 2,000 before any


def cracked(plate, width, *paths, cap="flat"):
    slits = shapely.MultiLineString(paths).buffer(width / 2, cap_style=cap, join_style="mitre")
    return plate - slits


def curved_slit(width):
    end = np.array([np.cos(2), np.sin(2)])
    walls = Curve.arc((0, 0), 0.5 + width, 0, 2), Curve.arc((0, 0), 0.5, 2, -2)
    ends = Curve.polyline([(0.5 + width) * end, 0.5 * end]), Curve.polyline([(0.5, 0), (0.5 + width, 0)])
    return [Curve.arc((0, 0), 1), Curve.join([walls[0], ends[0], walls[1], ends[1]])]


SLITS = {
    "slanted": cracked(SQUARE, 1e-6, [(0.3, 0.3), (0.9, 1.2)]),
    "kinked": cracked(SQUARE, 1e-7, [(0.3, 0.6), (0.4, 0.4), (0.9, 1.2)]),
    "rounded": cracked(SQUARE, 1e-5, [(0.4, 0.4), (0.9, 1.2)], cap="round"),
    "crossing": cracked(SQUARE, 1e-5, [(0.2, 0.2), (0.8, 0.7)], [(0.3, 0.8), (0.6, 0.1)]),
    "parallel": cracked(SQUARE, 1e-5, [(0.3, 0.3), (0.9, 1.2)], [(0.305, 0.3), (0.905, 1.2)]),
    "in a disc": cracked(shapely.Point(0.5, 0.5).buffer(0.5), 1e-5, [(0.4, 0.4), (0.9, 1.2)]),
    "curved": curved_slit(1e-5),
}


def elements(spectrum):
    return len(spectrum.modes.space.mesh.triangles)


@pytest.mark.parametrize("shape", SLITS.values(), ids=SLITS)
def test_few_elements_meet_the_tolerance(shape):
    spectrum = solve(shape, 3)
    assert elements(spectrum) < FEW
    assert spectrum.values == pytest.approx(solve(shape, 3, tol=1e-6).values, rel=1e-4)


def test_a_slit_on_a_nodal_line_keeps_that_mode():
    """The square's mode (2, 4) - (4, 2) vanishes on y = x, and on y = 1/2, which meets it at a slant."""
    half = cracked(shapely.Polygon([(0, 0), (1, 0), (1, 1)]), 1e-8, [(0.8, 0.5), (0.3, 0.5)])
    spectrum = solve(half, 6, tol=1e-6)
    assert elements(spectrum) < FEW
    assert abs(spectrum.values / (20 * np.pi**2) - 1).min() < 1e-6
