import numpy as np
import pytest
from scipy.special import jn_zeros

from drumhead import hear, solve
from drumhead.geometry.random_domains import random_domain
from drumhead.shapes.hearing import _check_possible

DISC = np.sort([z for n in range(8) for z in jn_zeros(n, 3) for _ in range(1 + (n > 0))])[:20] ** 2


@pytest.mark.parametrize(("index", "unit"), [(1, 1.0), (3, 1e12)])
def test_ten_eigenvalues_of_a_smooth_shape_are_matched(index, unit):
    targets = unit * solve(random_domain(index, seed=7), 10, tol=1e-6).values
    found = hear(targets[::-1], tol=1e-5)
    misfit = np.abs(solve(found.domain, 10, tol=1e-5).values / targets - 1).max()
    assert found.value == found.history[-1].value == misfit < 2e-4
    assert found.notices == ("other shapes can have the same values: this need not be the only one",)


def test_frequencies_are_matched_in_ratio_at_the_given_area():
    found = hear([220, 308, 352], frequencies=True, area=0.1, starts=2)
    tones = np.sqrt(found.spectrum.values)
    assert tones / tones[0] == pytest.approx([1, 1.4, 1.6], rel=1e-5)
    assert found.domain.area == pytest.approx(0.1)


def test_a_triangle_is_determined_by_three_eigenvalues():
    found = hear(solve([(0, 0), (4, 0), (0, 3)], 3, tol=1e-7).values, vertices=3, starts=3)
    sides = np.hypot(*np.diff(found.domain.boundary.controls[:, ::3], axis=1)[:, 0].T)
    assert np.sort(sides) == pytest.approx([3, 4, 5], rel=1e-3)


def test_a_miss_is_reported_as_one():
    found = hear(DISC[:3], vertices=3, starts=1, tol=1e-4)
    best_ratio = 7 / 3  # of all triangles, the equilateral one's
    expected = (DISC[1] / DISC[0] - best_ratio) / (DISC[1] / DISC[0] + best_ratio)
    assert found.value == pytest.approx(expected, rel=1e-2) and "no shape was found" in found.notices[0]


def test_the_discs_ratio_is_met_also_when_rounded_up():
    assert hear([1, 2.5387 * 1.0009], starts=2, tol=1e-4).value < 1e-3


def test_no_real_spectrum_is_refused():
    strip, discs = np.arange(1, 21) ** 2 + 400.0, np.sort(np.tile(DISC, 3))
    for values in (DISC, strip, discs, *(solve(random_domain(index), 20).values for index in range(6))):
        _check_possible(values)
        with pytest.raises(ValueError, match="Yang"):
            _check_possible(np.append(values, 3.1 * values[-1]))


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        ([10, -20], {}, "value 2 is -20"),
        ([0, 20], {}, "positive"),
        ([10, np.nan], {}, "value 2 is nan"),
        ([1, 2.538734 * 1.0011], {}, "disc's 2.538734"),
        ([100, 200], {"frequencies": True}, "frequency ratio of 1.5933"),
        ([1, 2, 9], {}, "Yang"),
        ([], {}, "1 to 100"),
        (np.ones((3, 2)), {}, "one list"),
        ("values.csv", {}, "list of numbers"),
        ([1, 2], {"area": 1}, "set the area"),
    ],
)
def test_impossible_targets_are_refused_with_the_reason(values, options, message):
    with pytest.raises(ValueError, match=message):
        hear(values, **options)
