import numpy as np
import pytest
import shapely

from drumhead import Domain, solve
from drumhead.fem.outline import Outline
from drumhead.fem.slits import first_mesh


def cracked(plate, width, *path):
    return plate - shapely.LineString(path).buffer(width / 2, cap_style="flat", join_style="mitre")


@pytest.mark.parametrize("width", [1e-4, 1e-7])
@pytest.mark.parametrize("seed", range(6))
def test_a_slanted_or_kinked_slit_takes_few_elements(seed, width):
    random = np.random.default_rng(seed)
    path = [*random.uniform(0.2, 0.8, (1 + seed % 2, 2)), (random.uniform(0, 1), 1.2)]
    outline = Outline.of(Domain(cracked(shapely.box(0, 0, 1, 1), width, *path)))
    assert len(first_mesh(outline, 0.4, np.pi / 2).triangles) < 1000  # unmatched walls give over 2,000


def test_a_slit_on_a_nodal_line_keeps_that_mode():
    """The mode (1, 3) - (3, 1) of the square vanishes on both diagonals, and so is one of its half."""
    half = cracked(shapely.Polygon([(0, 0), (1, 0), (1, 1)]), 1e-8, (0.7, 0.3), (1.1, -0.1))
    assert abs(solve(half, 3, tol=1e-6).values / (10 * np.pi**2) - 1).min() < 1e-6
