"""Files from public repositories, with area times the lowest eigenvalues from NGSolve, good to 1e-3."""

from pathlib import Path

import numpy as np
import pytest

from drumhead import Domain, solve

SHAPES = Path(__file__).resolve().parents[4] / "shared" / "shapes"

pytestmark = pytest.mark.skipif(not SHAPES.is_dir(), reason="the outside shape files are not here")


@pytest.mark.parametrize(
    ("file", "parts", "holes", "units", "area", "products"),
    [
        ("heart-fill.svg", 1, 0, None, 171.594, (19.615, 44.140, 51.462)),
        ("droplet.svg", 2, 1, None, 42.50, ()),
        ("italy.geojson", 3, 0, "m", 3.15098e11, (60.76, 84.18, 119.28)),
        ("lake_superior.geojson", 1, 9, "m", 8.25397e10, (40.45, 70.48, 94.93)),
        ("louisiana.wkt", 1, 0, None, 11.5709, (32.403, 56.006, 67.414)),
        ("s1223.dat", 1, 0, None, 0.0649083, (53.187, 70.223, 88.940)),
        ("FlapFoil_N=100.csv", 1, 0, None, 0.0118934, (56.713, 70.836, 86.575)),
        ("200x100x6.dxf", 1, 1, None, 3373.59, (922.95, 923.03, 923.89)),
        ("wrench.dxf", 1, 1, "in", 1.6673, (61.21, 97.65, 104.09)),
        ("LM2.dxf", 1, 39, "mm", 157_290, ()),
        ("horse.png", 1, 1, "px", 43_400, ()),
    ],
)
def test_listed_results(file, parts, holes, units, area, products):
    domain = Domain.read(SHAPES / file)
    assert (domain.parts, domain.holes, domain.units) == (parts, holes, units)
    assert domain.area == pytest.approx(area, rel=2e-4)
    found = domain.area * solve(domain, 3).values
    assert found[0] > 18.168  # Faber-Krahn
    assert found[: len(products)] == pytest.approx(products, rel=1e-3)


def test_arcs_give_the_exact_spectrum_of_a_disc():
    domain = Domain.read(SHAPES / "bullseye.svg")
    assert domain.area == pytest.approx(35.25 * np.pi, rel=1e-13)
    assert solve(domain, 3, tol=1e-7).values == pytest.approx([2.570305, 6.525320, 6.525320], rel=3e-7)


def test_a_published_self_intersection_is_repaired():
    domain = Domain.read(SHAPES / "sudan.geojson")
    assert "repaired" in domain.notices[0] and "(33.9634, 9.4643)" in domain.notices[0]
    assert domain.area * solve(domain, 1).values[0] > 18.168


def test_a_collection_gives_each_feature_or_one_by_name():
    lakes = Domain.read_all(SHAPES / "ne_110m_lakes.json")
    assert len({lake.name for lake in lakes}) == 25
    assert Domain.read(SHAPES / "ne_110m_lakes.json", name="Lake Baikal").area == lakes[0].area
    assert all(lake.area * solve(lake, 1, tol=1e-2).values[0] > 18.168 for lake in lakes)
