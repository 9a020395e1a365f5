import pickle
import re

import numpy as np
import pytest
import shapely

from drumhead import Curve, Domain, ShapeError
from drumhead.geometry.painting import Fill, paint
from drumhead.geometry.splines import spline

SQUARE = np.array([(0.0, 0), (1, 0), (1, 1), (0, 1)])
LENS = 2 * np.pi / 3 - np.sqrt(3) / 2  # of two unit discs, each through the other's centre


def box(x, y, width=1, height=1):
    return Curve.polyline(SQUARE[[0, 1, 2, 3, 0]] * [width, height] + [x, y])


def assert_ready_to_mesh(domain):
    for ring in domain.rings:
        assert (ring.controls[:, 3] == np.roll(ring.controls[:, 0], -1, axis=0)).all()
        assert (np.ptp(ring.controls, axis=1).max(axis=1) > 1e-10 * ring.extent).all()
    assert domain.geometry.is_valid
    assert domain.area == pytest.approx(domain.geometry.area, rel=1e-3)


@pytest.mark.parametrize(
    "shape",
    [
        SQUARE[::-1],
        SQUARE.astype(int).tolist(),
        SQUARE @ [1, 1j],
        np.column_stack([SQUARE, np.full(4, 7)]),
        SQUARE[[0, 1, 1, 2, 3, 0, 0]],
        shapely.box(0, 0, 1, 1),
        shapely.LineString(SQUARE[[0, 1, 2, 3, 0]]),
        shapely.MultiLineString([SQUARE[:3], SQUARE[[0, 3, 2]]]),
        shapely.GeometryCollection([shapely.MultiPolygon([shapely.box(0, 0, 1, 1)]), shapely.Point(5, 5)]),
        [shapely.box(0, 0, 1, 1)],
        Domain(SQUARE),
    ],
)
def test_every_way_to_give_a_square(shape):
    domain = Domain(shape)
    assert (domain.area, domain.perimeter, len(domain.boundary)) == pytest.approx((1, 4, 4))
    assert_ready_to_mesh(domain)


@pytest.mark.parametrize(("side", "offset"), [(1e-8, 0), (1e-50, 0), (1e40, 0), (0.3, (5e5, 6.3e6))])
def test_any_scale_and_offset(side, offset):
    disc = Curve.arc(np.add(offset, [side / 2, side / 2]), side / 4)
    domain = Domain([SQUARE * side + offset, disc])
    assert domain.area / side**2 == pytest.approx(1 - np.pi / 16, rel=1e-7)
    assert (domain.holes, domain.notices) == (1, ())


def test_units_have_one_spelling_and_survive_a_motion():
    domain = Domain(SQUARE, units="Inches")
    assert domain.transformed([[0, -1], [1, 0]], (3, 4)).units == "in"
    assert domain.transformed(25.4 * np.eye(2), units="mm").units == "mm"


def test_one_bezier_segment_needs_no_list():
    assert Domain(Curve.bezier([(0, 0), (1, 2), (2, 0)]).closed()).area == pytest.approx(4 / 3)
    with pytest.raises(ValueError, match="3 or 4"):
        Curve.bezier(np.ones((1, 5, 2)))


def test_rings_nest_in_any_order_and_direction():
    rings = [
        Curve.arc((0, 0), 2),
        Curve.arc((0, 0), 4).reversed(),
        Curve.arc((0, 0), 1),
        Curve.arc((0, 0), 3),
    ]
    domain = Domain([*rings, box(5, 0), box(6, 1)])
    assert (domain.parts, domain.holes) == (4, 2)
    assert domain.area == pytest.approx(10 * np.pi + 2, rel=1e-13)
    assert_ready_to_mesh(domain)


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        ([(0, 0), (1, np.nan), (1, 1)], "point 2 is (1.0, nan)"),
        ([(0, 0), (1, 1)], "at least 3 points"),
        (SQUARE.T, "transpose"),
        ([(0, 0), (0.1, 0.3), (0.3, 0.9)], "no area"),
        ([(1, 1)] * 4, "no area"),
        ([(0, 0, 0), (1, 0, 0), (0, 1, 1)], "three-dimensional"),
        ("square.csv", "Domain.read"),
        ({"x": 1}, "this dict"),
        ([(0, 0), (1,), (1, 1)], "this list"),
        (shapely.Point(0, 0), "a Point has no area"),
        (shapely.Polygon(), "empty"),
        (shapely.LineString(SQUARE), "gap of 1 at (0, 1)"),
        (Curve.arc((0, 0), 1, 0, 6), "not closed"),
        (SQUARE * 1e200, "other units"),
        (SQUARE[[0, 2, 1, 3]] + [5e5, 6.3e6], "crosses itself near (500000.5, 6300000.5)"),
        ([box(0, 0), box(0.5, 0.5)], "crosses itself"),
        ([box(0, 0), box(0, 0)], "crosses itself"),
        ([box(0, 0), box(1, 0)], "runs along itself near (1, "),
        ([(0, 0), (1, 0), (1, 0.5), (0.5, 0.5), (1, 0.5), (1, 1), (0, 1)], "give a slit some width"),
        (shapely.MultiPolygon([shapely.box(0, 0, 3, 3), shapely.box(1, 1, 2, 2)]), "overlaps another"),
        (shapely.Polygon(SQUARE, [SQUARE + 2]), "outside its polygon"),
        (np.random.default_rng(0).random((20_000, 2)), "crosses itself"),
        (np.broadcast_to(0.0, (10**8, 2)), "limit"),
    ],
)
def test_refusals_name_the_cause(shape, message):
    with pytest.raises(ShapeError, match=re.escape(message)):
        Domain(shape)


@pytest.mark.parametrize(
    ("shape", "notice"),
    [
        (SQUARE[[0, 1, 1, 2, 3]], "dropped 1 repeated point"),
        ([*SQUARE, (8e-16, 0)], "dropped 1 repeated point"),
        (Curve.polyline([*SQUARE, (0, 1e-8)]), "closed a gap of 1e-08"),
        ([(0, 0), (1, 0), (2, 0), (1, 0), (1, 1), (0, 1)], "touched itself"),
        ([(0, 0), (1, 0), (1, 1.001), (1.001, 1), (0, 1)], "self-crossing near (1, 1)"),
    ],
)
def test_harmless_faults_are_repaired_with_a_notice(shape, notice):
    domain = Domain(shape)
    assert (domain.area, len(domain.boundary)) == pytest.approx((1, 4))
    assert len(domain.notices) == 1 and notice in domain.notices[0]
    assert_ready_to_mesh(domain)


def test_repr_and_pickle():
    domain = pickle.loads(pickle.dumps(Domain([box(0, 0, 3, 3), box(1, 1)], name="plate", units="mm")))
    assert repr(domain) == "<Domain 'plate': 1 part, 1 hole, area 8 mm^2>"


@pytest.mark.parametrize(
    ("fills", "area", "segments"),
    [
        ([Fill([Curve.arc((0, 0), 1)]), Fill([Curve.arc((1, 0), 1, 0.3)])], 2 * np.pi - LENS, 8),
        ([Fill([Curve.arc((0, 0), 1)]), Fill([Curve.arc((1, 0), 1)], erases=True)], np.pi - LENS, 6),
        ([Fill([Curve.arc((0, 0), 1), Curve.arc((1, 0), 1)])], 2 * np.pi - 2 * LENS, 12),
        ([Fill([Curve.arc((0, 0), 1)]), Fill([Curve.arc((0, 0), 1, 0.3)])], np.pi, 4),
        ([Fill([box(0, -1, 2, 2), Curve.arc((0, 0), 1, 0.3), Curve.arc((2, 0), 1)], False)], 4 + np.pi, 7),
        ([Fill([box(0, 0)]), Fill([box(1, 0.5)])], 2, 8),
        ([Fill([Curve.arc((0, 0), 1), Curve.arc((0, 0), 1, 0.3, np.pi).closed()])], np.pi / 2, 4),
        ([Fill([box(-2, -2, 4, 4), Curve.arc((0, 0), 1)]), Fill([Curve.arc((0, 0), 1, 0.3)])], 16, 4),
    ],
)
@pytest.mark.parametrize("angle", [0, 0.7])
def test_overlaps_keep_exact_curves(fills, area, segments, angle):
    turn = [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]
    moved = [Fill([ring.transformed(turn, 9) for ring in f.rings], f.even_odd, f.erases) for f in fills]
    domain = Domain(paint(moved))
    assert domain.area == pytest.approx(area, rel=1e-12)
    assert len(domain.boundary) == segments
    assert_ready_to_mesh(domain)


@pytest.mark.parametrize("seed", range(20))
def test_inclusion_and_exclusion_hold_for_random_loops(seed):
    rng = np.random.default_rng(seed)
    first, second = (
        [Curve.bezier(rng.random((3, 4, 2))).welded()] for _ in range(2)
    )  # these cross themselves and each other

    def area(*fills):
        domain = Domain(paint(fills))
        assert_ready_to_mesh(domain)
        return domain.area

    rest = area(Fill(first), Fill(second, erases=True))
    assert area(Fill(first), Fill(second)) == pytest.approx(rest + area(Fill(second)), rel=1e-7)


@pytest.mark.parametrize(("degree", "accuracy"), [(1, 1e-14), (2, 1e-14), (3, 1e-14), (5, 2e-9)])
def test_splines_follow_de_boor(degree, accuracy):
    from scipy.interpolate import BSpline

    rng = np.random.default_rng(degree)
    controls, weights = rng.random((degree + 1, 2)), 1 + rng.random(degree + 1) * (degree > 1)
    knots = np.arange(2 * degree + 2.0)  # one unclamped span
    curve = spline(knots, controls, weights, degree)
    t = np.linspace(0, 1, 7)
    parameters = degree + (np.arange(len(curve))[:, None] + t) / len(curve)
    lifted = BSpline(knots, np.column_stack([controls * weights[:, None], weights]), degree)(parameters)
    assert curve.at(np.arange(len(curve)), t) == pytest.approx(
        lifted[..., :2] / lifted[..., 2:], abs=accuracy
    )
    assert (len(curve) == 1) == (degree <= 3)
