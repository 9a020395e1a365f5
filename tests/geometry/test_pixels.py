import numpy as np
import pytest
import shapely

from drumhead.geometry import Domain
from drumhead.geometry.encoding import Encoding
from drumhead.geometry.pixels import binary_pixels, detailed_pixels, pixel_centers
from drumhead.geometry.random_domains import random_domain

THIN = [Domain(shapely.box(0, 0, (2 + i / 4) / 32, 1)) for i in (1, 2, 3, 4)]  # equation 9


def test_only_detailed_pixels_tell_the_thin_rectangles_apart():
    binary = [Encoding(32, dp=False, ma=False).encode(domain)[0] for domain in THIN]
    assert binary[0].any() and all((image == binary[0]).all() for image in binary)
    widths = np.array([Encoding(32).encode(domain)[0].mean() for domain in THIN], dtype=float)
    np.testing.assert_allclose(np.pi**2 * (widths**-2 + 1), [2006.21, 1626.91, 1346.26, 1132.81], atol=0.01)


@pytest.mark.parametrize(
    "domain",
    [
        *(random_domain(index).transformed(np.eye(2), 0.5) for index in range(4)),
        Domain(shapely.box(0, 0, 1, 1) - shapely.box(0.2, 0.4, 0.55, 0.6)),
        Domain([(-0.5, -0.3), (1.6, 0.4), (0.3, 1.4)]),
    ],
)
def test_detailed_pixels_are_areas_of_intersection(domain):
    centers = pixel_centers(10)
    boxes = shapely.box(*np.moveaxis(centers - 0.05, -1, 0), *np.moveaxis(centers + 0.05, -1, 0))
    expected = 100 * shapely.area(shapely.intersection(boxes, domain.geometry))
    np.testing.assert_allclose(detailed_pixels(domain, 10), expected, atol=1e-10)


def test_rows_go_up_and_columns_go_right():
    assert binary_pixels(Domain(shapely.box(0.5, 0, 1, 0.5)), 2).tolist() == [[0, 1], [0, 0]]


def test_settings_are_named_as_in_the_paper():
    names = [Encoding(32).name, Encoding(64, dp=False).name, Encoding(32, dp=False, ma=False).name]
    assert names == ["32+dp+ma", "64+ma", "32"]
