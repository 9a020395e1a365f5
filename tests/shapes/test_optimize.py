import math

import numpy as np
import pytest
from scipy.special import jn_zeros

from drumhead import Domain, optimize, solve

J01, J11 = jn_zeros(0, 1)[0], jn_zeros(1, 1)[0]
SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])


def assert_reaches(value, bound, rel):
    """No shape is beyond the bound, so passing it by more than the solver's tolerance is a fault."""
    assert -1e-6 <= abs(value / bound) - 1 <= rel if value > 0 else -rel <= abs(value / bound) - 1 <= 2e-6


def test_the_square_becomes_a_disc():
    assert_reaches(optimize("lambda1", start=SQUARE).value, np.pi * J01**2, 2e-6)


def test_the_greatest_ratio_is_the_discs_also_from_a_repeated_eigenvalue():
    best = optimize(lambda values: -values[1] / values[0], 2, start=SQUARE)
    assert_reaches(best.value, (J11 / J01) ** 2, 1e-5)


def test_a_silent_second_part_is_not_added():
    best = optimize("lambda2 / lambda1", maximize=True, starts=3)
    assert best.domain.parts == 1 and best.value == pytest.approx((J11 / J01) ** 2, rel=1e-5)
    assert best.history[0].value < best.history[-1].value == best.value


def test_the_best_pentagon_is_regular():
    best = optimize("lambda1", vertices=5, starts=3)
    # R. S. Jones, OEIS A262823, for a side of 1
    assert_reaches(best.value, 10.996427084559807 * 1.25 / np.tan(np.pi / 5), 2e-6)
    radii = np.hypot(*best.domain.boundary.controls[:, 0].T)
    assert best.domain.boundary.straight.all() and radii == pytest.approx([radii.mean()] * 5, rel=2e-3)


@pytest.mark.parametrize(("k", "known", "copies"), [(5, 78.15, 2), (10, 142.69, 4)])  # B. Bogosel (2015)
def test_optima_with_repeated_eigenvalues_reach_the_best_known_values(k, known, copies):
    best = optimize(lambda values: values[k - 1], k=k, starts=6)
    assert best.value == pytest.approx(known, rel=3e-4) and best.domain.area == pytest.approx(1, rel=1e-12)
    assert best.spectrum.values[-copies:] == pytest.approx(best.value, rel=1e-4)
    assert best.value == solve(best.domain, k, tol=1e-6).values[-1] and best.spectrum.method == "fem"
    assert best.history[-1].evaluations < 200 and not best.notices


def test_the_fourth_eigenvalue_wants_two_unequal_discs():
    best = optimize("lambda4", starts=2, tol=1e-5)
    assert best.value == pytest.approx(np.pi * (J01**2 + J11**2), rel=2e-5)
    areas = sorted(ring.signed_area for ring in best.domain.rings)
    assert areas[1] / areas[0] == pytest.approx((J11 / J01) ** 2, rel=1e-3)
    assert best.notices == ("the shape has 2 separate parts",)


def test_a_connected_shape_can_be_demanded():
    best = optimize("lambda2", starts=1, connected=True, tol=1e-3)
    assert best.domain.parts == 1 and 1 < best.value / (2 * np.pi * J01**2) < 1.02


def test_the_perimeter_can_be_fixed_instead():
    best = optimize("lambda1", perimeter=2 * np.pi, starts=1)
    assert best.domain.perimeter == pytest.approx(2 * np.pi, rel=1e-9)
    assert_reaches(best.value, J01**2, 2e-6)


def test_objectives_may_have_kinks_and_use_the_math_module():
    best = optimize(lambda v: max(abs(math.log(v[0] / 11)), abs(v[1] / 20 - 1)), 2, area=2, starts=1)
    assert best.spectrum.values == pytest.approx([11, 20], rel=1e-5)


@pytest.mark.parametrize("rounded", [np.float32, lambda value: round(value, 5), lambda value: value + 1e9])
def test_an_objective_that_rounds_is_still_minimised(rounded):
    best = optimize(lambda values: rounded(values[0]), 1, starts=1)
    assert_reaches(best.spectrum.values[0], np.pi * J01**2, 1e-5)


def test_an_objective_that_gives_no_direction_ends_with_a_notice():
    assert "constant" in optimize("min(lambda1, 10)", starts=1, tol=1e-3).notices[0]


def test_a_polygon_with_too_few_vertices_is_an_exact_start():
    best = optimize("lambda1", vertices=6, start=SQUARE, starts=1, tol=1e-4)
    assert best.history[0].value == pytest.approx(2 * np.pi**2, rel=1e-3) and not best.notices
    assert best.value == pytest.approx(7.155339133926 * 1.5 * 3**0.5, rel=1e-4)  # the regular hexagon's


def test_runs_are_seeded():
    first, again, other = (optimize("lambda3", vertices=4, starts=2, seed=seed) for seed in (1, 1, 2))
    assert np.array_equal(first.domain.boundary.controls, again.domain.boundary.controls)
    assert first.history[0].value != other.history[0].value


def test_a_start_keeps_its_area_place_and_units_and_loses_its_holes():
    plate = Domain([40 * SQUARE + 500, 10 * SQUARE + 515], units="mm")
    best = optimize("lambda1", start=plate, starts=1)
    assert (best.domain.units, best.domain.holes, best.domain.area) == ("mm", 0, pytest.approx(1500))
    assert best.domain.geometry.centroid.coords[0] == pytest.approx((520, 520))
    assert best.value * 1500 == pytest.approx(np.pi * J01**2, rel=1e-5) and "holes" in best.notices[0]


def test_the_result_is_never_worse_than_the_start():
    target = solve(SQUARE, 3, tol=1e-8).values
    best = optimize(lambda values: np.abs(values - target).sum(), 3, start=SQUARE, starts=1, tol=1e-7)
    assert best.value < 1e-7 * target.sum()


def test_an_objective_without_an_optimum_ends_with_a_notice():
    best = optimize("lambda1", maximize=True, vertices=3, starts=1, tol=1e-3)
    assert best.value > 60 and "no optimum" in best.notices[0]


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((lambda v: v[2], 2), {}, "raise k"),
        ((lambda v: v, 2), {}, "one number"),
        ((lambda v: v[0],), {}, "how many values"),
        (("log(-lambda1)",), {}, "not a finite number"),
        (("lambda5", 3), {}, "names lambda5"),
        (("lambda101",), {}, "from 1 to 100"),
        (("lambda1",), {"area": 1, "perimeter": 1}, "not both"),
        (("lambda1",), {"area": -1}, "area must"),
        (("lambda1",), {"vertices": 2}, "vertices must"),
        (("lambda1",), {"seed": -1}, "seed must"),
        (("lambda1",), {"tol": 1}, "tol must"),
        (("lambda1",), {"vertices": 4, "start": [SQUARE, SQUARE + 2]}, "2 parts"),
        (("lambda1",), {"connected": True, "start": [SQUARE, SQUARE + 2]}, "2 parts"),
    ],
)
def test_bad_requests_name_their_cause(arguments, options, message):
    with pytest.raises(ValueError, match=message):
        optimize(*arguments, starts=1, **options)
