import io

import numpy as np
import pytest
import shapely
from PIL import Image

from drumhead import ShapeError, solve

ELL = np.zeros((60, 80), dtype=np.uint8)
ELL[10:50, 10:30] = ELL[30:50, 10:70] = 1


def encoded(pixels, kind="png", mode=None):
    Image.fromarray(pixels).convert(mode).save(stream := io.BytesIO(), kind)
    return stream.getvalue()


def colored(*colors):
    return np.array(colors, dtype=np.uint8)[ELL]


@pytest.mark.parametrize(
    "content",
    [
        encoded(255 * ELL),
        encoded(255 - 255 * ELL),
        encoded(ELL),
        encoded(ELL > 0),
        encoded(ELL * np.uint16(40_000)),
        encoded(ELL * (1 + 2 * (np.arange(80) > 40)).astype(np.uint8)),
        encoded(ELL * (1 + 40 * (np.arange(80) > 40)).astype(np.uint8)),
        encoded(np.where(ELL, 1, np.nan).astype(np.float32), "tiff"),
        encoded(colored((255, 255, 255), (255, 255, 0)), mode="P"),
        encoded(colored((200, 0, 0), (0, 102, 0))),
        encoded(colored((0, 0, 0, 0), (0, 0, 0, 255))),
        encoded(colored((255, 255, 255, 0), (255, 255, 255, 255))),
        encoded(colored((255, 255, 255, 255), (0, 0, 0, 255))),
    ],
    ids=range(13),
)
def test_any_colors_give_the_exact_pixel_outline(read, content):
    domain = read(".png", content)
    expected = shapely.box(10, 10, 30, 50) | shapely.box(10, 30, 70, 50)
    assert domain.geometry.symmetric_difference(expected).area < 1e-6
    assert (len(domain.boundary), domain.units, domain.y_down) == (6, "px", True)


def test_compression_noise_is_not_traced(read):
    domain = read(".jpg", encoded(255 - 255 * ELL, "jpeg"))
    assert (domain.parts, domain.holes, domain.area) == (1, 0, pytest.approx(1600, rel=0.01))


@pytest.mark.parametrize("softness", [1e-9, 1])
def test_a_disc_loses_its_staircase_but_not_its_pitch(read, softness):
    distance = np.hypot(*(np.mgrid[:220, :220] + 0.5 - 110.3))
    domain = read(
        ".png", encoded(np.rint(255 * np.clip(0.5 + (100 - distance) / softness, 0, 1)).astype(np.uint8))
    )
    assert len(domain.boundary) < 70
    assert solve(domain, 1).values[0] * 100**2 == pytest.approx(5.78318596, rel=1e-3)


def test_a_disc_may_be_cropped_tight(read):
    disc = np.hypot(*(np.mgrid[:100, :100] - 49.5)) < 50
    assert read(".png", encoded(disc)).area == pytest.approx(2500 * np.pi, rel=1e-3)


def test_single_pixels_and_thin_lines_survive(read):
    pixels = np.zeros((60, 80), dtype=np.uint8)
    pixels[5:40, 5:70] = pixels[50, 5:70] = pixels[55, 9] = 255
    pixels[20, 20] = pixels[30, 10:60] = 0
    domain = read(".png", encoded(pixels))
    assert (domain.parts, domain.holes) == (3, 2)
    assert domain.area == pytest.approx(np.count_nonzero(pixels), abs=2)


@pytest.mark.parametrize("seed", range(3))
def test_noise_is_traced_faithfully(read, seed):
    pixels = np.pad(np.random.default_rng(seed).random((24, 24)) < 0.5, 1)
    y, x = np.mgrid[:26, :26] + 0.5
    region = read(".png", encoded(pixels)).geometry
    wrong = shapely.contains_xy(region, x, y) != pixels
    assert wrong.mean() < 0.05
    assert (shapely.distance(shapely.points(x[wrong], y[wrong]), region.boundary) < 1).all()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (encoded(0 * ELL), "one colour"),
        (encoded(ELL[10:50, 10:70]), "add a margin"),
        (
            encoded(np.pad(np.zeros((40, 10), dtype=bool), ((0, 10), (20, 20)), constant_values=True)),
            "margin",
        ),
        (encoded(ELL)[:60], "not valid image"),
        (encoded(np.zeros((7000, 7000), dtype=bool)), "limit"),
    ],
    ids=range(5),
)
def test_refusals(read, content, message):
    with pytest.raises(ShapeError, match=message):
        read(".png", content)
