import io
import sys
from dataclasses import replace

import numpy as np
import pytest
import shapely
from PIL import Image

from drumhead import Domain, Spectrum


def rectangle(orders, width=1.0, angle=0.0, **options):
    """The exact modes sin(m pi x / width) sin(n pi y) of a rectangle of height 1."""
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    waves = np.pi * np.array(orders) / [width, 1]
    corners = np.array([(0, 0), (width, 0), (width, 1), (0, 1)]) @ turn.T

    def modes(points):
        return np.sin(waves[:, None] * (points @ turn)).prod(axis=2) * 2 / np.sqrt(width)

    return Spectrum(
        Domain(corners, **options), (waves**2).sum(axis=1), np.full(len(waves), 2e-5), "fem", modes
    )


def nodal_points(axes):
    return np.concatenate([path.vertices for lines in axes.collections for path in lines.get_paths()])


def test_it_prints_as_a_table():
    assert repr(rectangle([(1, 1), (1, 2), (2, 1)], name="pad", units="m")).splitlines() == [
        "Spectrum of 'pad' by fem: 1 part, 0 holes, area 1 m^2",
        "  k  eigenvalue (1/m^2)  rel. error",
        "  1             19.7392       2e-05",
        "  2             49.3480       2e-05  repeated (2-3)",
        "  3             49.3480       2e-05  repeated (2-3)",
    ]


def test_close_values_are_not_called_repeated():
    assert rectangle([(1, 1), (2, 1), (1, 2)], width=1.001).repeats() == []


def test_a_negative_value_has_no_frequency():
    with pytest.raises(ValueError, match="negative"):
        replace(rectangle([(1, 1)]), values=np.array([-1.0])).frequencies(340)


def test_frequencies_convert_lengths_to_metres():
    assert rectangle([(3, 4)], units="cm").frequencies(340) == pytest.approx([340 * 5 / 2 / 0.01])


@pytest.mark.parametrize(
    ("width", "angle", "remark"), [(2, 0, ""), (100, 0, "9 times"), (40, 0.6, "turned by 34")]
)
def test_nodal_lines_lie_where_the_mode_vanishes(width, angle, remark):
    figure = rectangle([(1, 1), (3, 1)], width, angle).plot()
    assert not figure.axes[0].collections
    x = nodal_points(figure.axes[1])[:, 0]
    assert np.abs(np.abs(x - 0.5) - 1 / 6).max() < 2e-3 and np.ptp(x) > 0.3
    assert remark in figure.texts[1].get_text()


@pytest.mark.parametrize("y_down", [False, True])
def test_pictures_are_the_right_way_up(y_down):
    picture = Image.open(io.BytesIO(rectangle([(1, 2)], y_down=y_down).plot()._repr_png_()))
    red, _, blue = np.asarray(picture.convert("RGB"), dtype=int).transpose(2, 0, 1)
    assert (np.nonzero(red > blue + 80)[0].mean() < np.nonzero(blue > red + 80)[0].mean()) == y_down


def test_detail_too_fine_to_see_is_not_drawn():
    angles = np.linspace(0, 2 * np.pi, 100_000, endpoint=False)
    disc = Domain(np.column_stack([np.cos(angles), np.sin(angles)]))
    (border,) = replace(rectangle([(1, 1)]), domain=disc).plot().axes[0].patches
    drawn = shapely.Polygon(border.get_path().vertices)
    assert len(drawn.exterior.coords) < 1000
    assert drawn.area == pytest.approx(np.pi / 4, rel=2e-4)


def test_modes_are_chosen_without_pyplot(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    spectrum = rectangle([(m, 1) for m in range(1, 200)])
    assert [axes.get_title() for axes in spectrum.plot(modes=[0, -1]).axes] == [
        r"$\lambda_{1}$ = 19.739",
        r"$\lambda_{199}$ = 3.9086e+05",
    ]
    with pytest.raises(ValueError, match="from 0 to 198"):
        spectrum.plot(modes=[199])
