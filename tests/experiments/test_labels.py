import itertools

import numpy as np
import pytest

from drumhead.experiments.config import compose
from drumhead.experiments.labels import label
from drumhead.experiments.settings import Recipe
from drumhead.experiments.stores import array_names
from drumhead.geometry import Domain
from drumhead.geometry.encoding import Encoding
from drumhead.geometry.pixels import pixel_centers

ANGLE = 0.4
TURN = np.array([[np.cos(ANGLE), np.sin(ANGLE)], [-np.sin(ANGLE), np.cos(ANGLE)]])
RECTANGLE = Domain(np.array([[0, 0], [6, 0], [6, 3], [0, 3]]) @ TURN + 7)
UPRIGHT_VALUES = np.pi**2 * (4 + np.array([1, 4, 9]))  # of a rectangle 1/2 by 1


def labelled(*overrides):
    return label(RECTANGLE, Recipe(seed=0, modes=3, resolutions=(32, 64), labels=compose(*overrides).labels))


@pytest.fixture(scope="module")
def row():
    return labelled()


def test_values_are_those_of_the_domain_in_each_frame(row):
    width = np.cos(ANGLE) + np.sin(ANGLE) / 2  # of the tilted rectangle's bounding box
    np.testing.assert_allclose(row["values+ma"], UPRIGHT_VALUES, rtol=1e-4)
    np.testing.assert_allclose(row["values"], UPRIGHT_VALUES * width**2, rtol=1e-4)


def test_aligned_modes_are_products_of_sines(row):
    x, y = np.moveaxis(pixel_centers(64), -1, 0)
    for number, mode in enumerate(row["modes_64+ma"], 1):
        exact = 8**0.5 * np.cos(2 * np.pi * (x - 0.5)) * np.sin(number * np.pi * y) * (abs(x - 0.5) < 0.25)
        np.testing.assert_allclose(mode * np.sign((mode * exact).sum()), exact, atol=0.02)


@pytest.mark.parametrize("setting", list(itertools.product([32, 64], [False, True], [False, True])))
def test_every_encoding_has_the_image_of_prediction_and_unit_modes(row, setting):
    encoding = Encoding(*setting)
    names = array_names(encoding)
    np.testing.assert_array_equal(row[names.images], encoding.encode(RECTANGLE)[0])
    np.testing.assert_allclose((row[names.modes] ** 2).mean(axis=(1, 2)), 1, rtol=0.01)
    np.testing.assert_array_equal(row[names.modes][0] != 0, row[names.masks] == 1)


def test_the_papers_linear_elements_can_be_chosen():
    error = labelled("labels=p1")["values+ma"] / UPRIGHT_VALUES - 1
    assert (error > 1e-4).all() and (error < 1e-2).all()
