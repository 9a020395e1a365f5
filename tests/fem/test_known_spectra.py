"""Closed forms and published values, at the tolerance asked for and within the error estimated."""

import numpy as np
import pytest
import shapely
from scipy.optimize import brentq
from scipy.special import jn_zeros, jnp_zeros, jv, yv

from drumhead import Curve, solve

PI2 = np.pi**2
SQUARE = np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]])
L_SHAPE = [(0, 0), (0, 1), (-1, 1), (-1, -1), (1, -1), (1, 0)]
GWW_1 = [(1, -3), (3, -1), (3, 1), (-1, 1), (-1, 3), (-3, 1), (-1, -1), (1, -1)]
GWW_2 = [(1, -3), (1, -1), (3, -1), (1, 1), (-1, 1), (-1, 3), (-3, 3), (-3, 1)]
STEM = Curve.polyline([(-1.5, 0), (-0.5, 0), (-0.5, -1), (0.5, -1), (0.5, 0), (1.5, 0)])

# fmt: off
# H. Ringer, lappy, by the method of particular solutions
L_VALUES = [
    9.639723844021946, 15.197251926454308, 19.739208802178716, 29.521481114144848, 31.912635957137752,
    41.47450989021491, 44.94848778135119, 49.34802200544678, 49.34802200544678, 56.70960988738507,
    65.37653570984583, 71.05775564851349, 71.57267968033655, 78.95683520871486, 89.30166835196012,
    92.3069067630492, 97.38072264602184, 98.69604401089357, 98.69604401089357, 101.60529408377867,
    112.36860922562566, 115.5201730946677, 128.30485721416164, 128.30485721416164, 130.11902885096785,
]
ELLIPSE_VALUES = [
    3.566726602928861, 6.275430620157517, 10.028401620452271, 11.736665434133736, 14.87730413537534,
    15.923963976853598, 20.846866237831982, 21.023029232908417, 24.885731654879255, 27.08063720991501,
]
MUSHROOM_VALUES = [
    5.497868889097452, 11.507908981960103, 13.36396253881991, 18.067786790669235, 20.805793683510373,
    25.550152545706617, 29.124676104888923, 32.589926048677256, 34.194889649910934, 41.91198264835376,
]
# T. Driscoll, SIAM Review 39 (1997)
GWW_VALUES = [
    2.5379439998, 3.65550971352, 5.17555935622, 6.53755744376, 7.24807786256, 9.2092949984, 10.5969856913,
    11.5413953956, 12.3370055014, 13.0536540557, 14.3138624643, 15.87130262, 16.941751688, 17.6651184368,
    18.9810673877, 20.8823950433, 21.2480051774, 22.232851793, 23.7112974848, 24.4792340693, 24.6740110027,
    26.0802400997, 27.3040189211, 28.1751285815, 29.5697729132,
]
# G. Cohen and M. Durufle, for M. Dauge's benchmark 2DomA
L_NEUMANN_VALUES = [
    1.47562182397, 3.53403136678, 9.86960440109, 9.86960440109, 11.3894793979,
]
# fmt: on


def rectangle(width, height, k, first=1):
    along, across = np.arange(first, 200)[:, None] / width, np.arange(first, 40) / height
    return PI2 * np.sort((along**2 + across**2).ravel())[:k]


def disc(k, zeros=jn_zeros):
    return np.sort(np.concatenate([zeros(abs(n), 6) ** 2 for n in range(-15, 16)]))[:k]


def regular(n):
    angles = 2 * np.pi * np.arange(n) / n
    return np.stack([np.cos(angles), np.sin(angles)], axis=1) / (2 * np.sin(np.pi / n))


def squares(count):
    return shapely.MultiPolygon([shapely.box(2 * i, 0, 2 * i + 1, 1) for i in range(count)])


def check(shape, expected, *, tol=1e-4, trusted=1e-10, **options):
    spectrum = solve(shape, len(expected), tol=tol, **options)
    misses, sizes = np.abs(spectrum.values - expected), np.abs(expected)
    assert (spectrum.errors <= tol).all()
    assert (misses <= (tol + trusted) * sizes).all()
    assert (misses <= (1.5 * spectrum.errors + trusted) * sizes).all()
    return spectrum


PUBLISHED = {
    "L": (L_SHAPE, L_VALUES, {}),
    "GWW 1": (GWW_1, GWW_VALUES, {}),
    "GWW 2": (GWW_2, GWW_VALUES, {}),
    "pentagon": (regular(5), [10.996427084559807], {}),  # R. S. Jones, OEIS A262823
    "hexagon": (regular(6), [7.155339133926055], {}),  # R. S. Jones, OEIS A263202
    "ellipse": (Curve.arc((0, 0), 1).transformed(np.diag([2, 1])), ELLIPSE_VALUES, {"trusted": 1e-8}),
    "mushroom": (Curve.join([Curve.arc((0, 0), 1.5, 0, np.pi), STEM]), MUSHROOM_VALUES, {}),
    "Neumann L": (L_SHAPE, [0, *L_NEUMANN_VALUES], {"boundary": "neumann"}),
    "disc": (Curve.arc((0, 0), 1), disc(20), {}),
    "Neumann disc": (Curve.arc((0, 0), 1), [0, *disc(9, jnp_zeros)], {"boundary": "neumann"}),
}


@pytest.mark.parametrize("tol", [1e-2, 1e-4, 1e-6, 1e-8])
@pytest.mark.parametrize("name", PUBLISHED)
def test_published_spectra(name, tol):
    shape, expected, options = PUBLISHED[name]
    check(shape, expected, tol=tol, **options)


@pytest.mark.parametrize("name", ["L", "GWW 1", "mushroom", "disc"])
def test_estimates_are_sharp(name):
    shape, expected, _ = PUBLISHED[name]
    spectrum = solve(shape, len(expected))
    assert np.median(spectrum.errors / np.abs(spectrum.values / expected - 1)) < 3


def test_discs_give_the_known_optima():
    def optimum(k, *radii):
        spectrum = solve([Curve.arc((3 * i, 0), radius) for i, radius in enumerate(radii)], k, tol=1e-8)
        return spectrum.domain.area * spectrum.values[-1]

    found = [
        optimum(1, 1),
        optimum(2, 1, 1),
        optimum(3, 1),
        optimum(4, 1, jn_zeros(0, 1)[0] / jn_zeros(1, 1)[0]),
    ]
    assert found == pytest.approx([18.1684145355, 36.3368290711, 46.1247711095, 64.2931856451], rel=1e-8)


TOUCHING = shapely.MultiPolygon([shapely.box(0, 0, 1, 1), shapely.box(1, 1, 2, 2)])
NEUMANN = {"boundary": "neumann"}
TRAPS = {
    "no false value 1": (SQUARE * np.pi * 2**0.5, [1, 2.5, 2.5, 4], {}),
    "a triple value": (SQUARE, rectangle(1, 1, 33), {}),
    "five equal parts": (squares(5), PI2 * np.array([2] * 5 + [5] * 10), {}),
    "more copies than a block has columns": (squares(21), PI2 * np.array([2] * 21 + [5] * 2), {}),
    "a large domain": (SQUARE * 10, rectangle(10, 10, 5), {}),
    "a tiny domain": (SQUARE * 1e-8, [2 * PI2 * 1e16], {}),
    "a domain far away": (SQUARE * 0.3 + [5e5, 6.3e6], [2 * PI2 / 0.09], {"trusted": 1e-8}),
    "repeated vertices": (SQUARE[[0, 1, 1, 2, 3, 0]], [2 * PI2], {}),
    "parts that touch": (TOUCHING, [2 * PI2] * 2, {}),
    "an annulus": ([Curve.arc((0, 0), 1), Curve.arc((0, 0), 2)], [9.75332212], {"trusted": 1e-9}),
    "a crowded spectrum": (SQUARE * [300, 1], rectangle(300, 1, 20), {}),
    "a crowd above a lone value": (
        shapely.MultiPolygon([shapely.box(0, 0, 150, 1), shapely.box(0, 2, 2, 4)]),
        [PI2 / 2, *rectangle(150, 1, 9)],
        {"tol": 1e-6},
    ),
    "many values": (SQUARE, rectangle(1, 1, 500), {}),
    "a Neumann zero": (SQUARE, PI2 * np.array([0, 1, 1, 2, 4, 4]), NEUMANN),
    "nothing but zeros": (squares(3), [0, 0], NEUMANN),
    "a zero for each part": (squares(11), PI2 * np.array([0] * 11 + [1]), NEUMANN),
    "a point couples nothing": (TOUCHING, PI2 * np.array([0, 0, 1]), NEUMANN),
    "a long Neumann strip": (SQUARE * [200, 1], rectangle(200, 1, 5, first=0), NEUMANN),
    "one fixed side": (SQUARE, [PI2 / 4], {"boundary": lambda x, y: x == 0}),
    "one nearly fixed side": (SQUARE, [PI2 / 4], {"boundary": lambda x, y: np.isclose(x, 0)}),
    "one fixed part": (squares(2), [0, PI2, PI2, 2 * PI2, 2 * PI2], {"boundary": lambda x, y: x < 1.5}),
}


@pytest.mark.parametrize("name", TRAPS)
def test_inputs_that_break_other_solvers(name):
    shape, expected, options = TRAPS[name]
    check(shape, expected, **options)


def test_waveguide_cutoff_in_si_units():
    value = solve(SQUARE * [0.02286, 0.01016], 1, tol=1e-8).values[0]
    assert 299_792_458 * value**0.5 / (2 * np.pi) == pytest.approx(16.145086e9, rel=1e-7)


@pytest.mark.parametrize("tol", [1e-2, 1e-4, 1e-7])
def test_condition_that_changes_along_a_side(tol):
    """Half a disc, free on one half of its diameter: the modes are J_(n + 1/2), which go as sqrt(r)."""
    half = Curve.join([Curve.arc((0, 0), 1, 0, np.pi), Curve.polyline([(-1, 0), (1, 0)])])
    second = brentq(lambda x: np.tan(x) - x, 4, 4.6)
    check(half, [PI2, second**2], tol=tol, boundary=lambda x, y: (y > 1e-12) | (x > 0))


@pytest.mark.parametrize("tol", [1e-3, 1e-7])
def test_harmonic_well_that_is_deep_and_narrow(tol):
    expected = 1e3 * np.array([2, 4, 4, 6, 6, 6]) - 1e4
    check(SQUARE + 7, expected, tol=tol, V=lambda x, y: 1e6 * ((x - 7.5) ** 2 + (y - 7.5) ** 2) - 1e4)


def test_mode_in_a_second_narrow_well_is_found():
    def potential(x, y):
        return np.minimum(1e4 * ((x - 1) ** 2 + (y - 1) ** 2), 1e7 * ((x - 2.6) ** 2 + (y - 0.9) ** 2) - 6300)

    narrow = solve(SQUARE * 0.6 + [2.3, 0.6], 1, V=potential).values[0]
    assert solve(SQUARE * [3.5, 2], 2, V=potential).values == pytest.approx([narrow, 200], rel=2e-4)


def test_variable_stiffness():
    """-((1 + x)^2 u')' has the values 1/4 + (n pi / ln 2)^2, and the free sides add nothing."""
    expected = 0.25 + (np.arange(1, 4) * np.pi / np.log(2)) ** 2
    ends = {"boundary": lambda x, y: (x == 0) | (x == 1), "tol": 1e-7}
    check(SQUARE * [1, 0.1], expected, a=lambda x, y: (1 + x) ** 2, **ends)
    check(SQUARE * [1, 0.1], expected, rho=lambda x, y: (1 + x) ** -2.0, **ends)


def test_neumann_coefficients_that_span_nine_decades():
    along = np.append(0, 100 + PI2 * np.arange(1, 9) ** 2)
    expected = np.sort((along[:, None] + PI2 * np.arange(9) ** 2).ravel())[:15]
    growth = {"a": lambda x, y: np.exp(20 * x), "rho": lambda x, y: np.exp(20 * x)}
    check(SQUARE, expected, tol=1e-8, boundary="neumann", **growth)


def test_neumann_parts_far_apart():
    discs = [Curve.arc((0, 0), 1), Curve.arc((1e6, 0), 1)]
    check(discs, np.repeat([0, *disc(4, jnp_zeros)], 2), tol=1e-7, trusted=1e-9, boundary="neumann")


def test_hydrogen_in_the_plane():
    check(Curve.arc((0, 0), 60), [-1, -1 / 9, -1 / 9, -1 / 9], tol=1e-3, V=lambda x, y: -1 / np.hypot(x, y))


@pytest.mark.parametrize("nucleus", np.random.default_rng(0).normal(0, 1.5, (4, 2)), ids=range(4))
def test_hydrogen_meets_the_tolerance_wherever_its_nucleus_falls_in_an_element(nucleus):
    spectrum = solve(
        Curve.arc((0, 0), 60), 4, tol=1e-3, V=lambda x, y: -1 / np.hypot(x - nucleus[0], y - nucleus[1])
    )
    assert spectrum.values == pytest.approx([-1, -1 / 9, -1 / 9, -1 / 9], rel=1e-3)


def test_a_small_bead_is_seen():
    """To first order a mass m at p lowers the value by the factor 1 + m u(p)^2."""
    mass, radius = 0.003, 0.004
    bead = {"rho": lambda x, y: 1 + mass / (np.pi * radius**2) * (np.hypot(x - 0.43, y - 0.37) < radius)}
    expected = 2 * PI2 / (1 + mass * (2 * np.sin(0.43 * np.pi) * np.sin(0.37 * np.pi)) ** 2)
    assert solve(SQUARE, 1, tol=1e-3, **bead).values == pytest.approx(expected, rel=1.5e-3)


def test_constant_coefficients_on_a_curved_domain():
    check(Curve.arc((0, 0), 1), (2 * disc(6) + 3) / 5, a=2, V=3, rho=5)


def test_a_potential_lifts_the_neumann_zero_only_where_it_acts():
    check(squares(2), [0, 3, PI2], boundary="neumann", V=lambda x, y: 3.0 * (x > 1.5))


def first_root(function, high):
    grid = np.linspace(0.5, high, 500)
    signs = np.sign([function(value) for value in grid])
    index = np.flatnonzero(signs[1:] != signs[:-1])[0]
    return brentq(function, grid[index], grid[index + 1], xtol=1e-13)


@pytest.mark.parametrize("tol", [1e-3, 1e-7])
@pytest.mark.parametrize(("place", "a", "rho"), [(0.13, 1, 3), (0.5, 10, 1), (0.503, 0.2, 2)])
def test_two_materials_side_by_side(place, a, rho, tol):
    def flux_mismatch(value):
        left, right = np.sqrt(complex(value - PI2)), np.sqrt(complex(rho * value / a - PI2))
        near, far = left * place, right * (1 - place)
        return (np.cos(near) * np.sin(far) / right + a * np.sin(near) / left * np.cos(far)).real

    materials = {"a": lambda x, y: np.where(x < place, 1, a), "rho": lambda x, y: np.where(x < place, 1, rho)}
    check(SQUARE, [first_root(flux_mismatch, 100)], tol=tol, trusted=1e-9, **materials)


@pytest.mark.parametrize(
    ("core", "a", "rho", "tol"), [(0.53, 1, 3, 1e-4), (0.61, 3, 1, 1e-4), (0.3, 0.1, 1, 1e-6)]
)
def test_a_core_of_another_material(core, a, rho, tol):
    def flux_mismatch(value):
        inner, outer = value**0.5, (value * rho / a) ** 0.5
        cladding, slope = (
            jv(n, outer * core) * yv(0, outer) - yv(n, outer * core) * jv(0, outer) for n in (0, 1)
        )
        return inner * jv(1, inner * core) * cladding - a * outer * jv(0, inner * core) * slope

    def outside(value):
        return lambda x, y: np.where(np.hypot(x, y) < core, 1, value)

    check(Curve.arc((0, 0), 1), [first_root(flux_mismatch, 30)], tol=tol, a=outside(a), rho=outside(rho))


def test_a_jump_along_a_diagonal():
    """Mirror images in the diagonal have one spectrum, though their meshes differ."""
    upper, lower = (
        solve(SQUARE, 3, tol=1e-7, V=step) for step in (lambda x, y: 50 * (x < y), lambda x, y: 50 * (x > y))
    )
    assert upper.values == pytest.approx(lower.values, rel=1e-7)


def test_a_narrow_free_neck():
    """NGSolve's upper bound for this value is 0.0364847."""
    rooms = shapely.box(0, 0, 1, 1) | shapely.box(1.05, 0, 2.05, 1)
    check(rooms | shapely.box(0.5, 0.5, 1.55, 0.501), [0, 0.0364826], trusted=5e-6, boundary="neumann")
