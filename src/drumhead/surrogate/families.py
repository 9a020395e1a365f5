"""The families of random shapes on which the surrogate is trained and measured."""

from collections.abc import Callable

import numpy as np
import shapely
from numpy.random import Generator

from drumhead.geometry import Curve, Domain, ShapeError
from drumhead.geometry.curve import Floats
from drumhead.geometry.random_domains import random_domain

HARMONICS = np.arange(1, 16)


def family_domain(family: str, index: int, *, seed: int) -> Domain:
    """Sample `index` of one of `FAMILIES`, the same in whatever order or process it is drawn."""
    if family not in FAMILIES:
        raise ValueError(f"there is no family {family!r}; choose among {', '.join(FAMILIES)}")
    rng = np.random.default_rng([seed, index, *family.encode()])
    while True:
        try:
            return FAMILIES[family](rng)
        except ShapeError:  # an outline crosses itself or another
            continue


def paper(rng: Generator) -> Domain:
    """The paper's polygons and Bezier domains."""
    return random_domain(int(rng.integers(2**40, 2**62)))  # far beyond the index of any data set


def star(rng: Generator) -> Domain:
    """A radius of 15 harmonics, the lowest up to a third of the mean, decaying as n^-1 to n^-1.5."""
    sizes = np.sqrt(rng.random(len(HARMONICS))) / 3 / HARMONICS ** rng.uniform(1, 1.5)
    angles, step = np.linspace(0, 2 * np.pi, 48, endpoint=False, retstep=True)
    waves = sizes * np.exp(1j * (np.outer(angles, HARMONICS) + rng.uniform(0, 2 * np.pi, len(HARMONICS))))
    radius, slope = 1 + waves.real.sum(axis=1), -waves.imag @ HARMONICS
    points, handles = radius * np.exp(1j * angles), (slope + 1j * radius) * np.exp(1j * angles) * step / 3
    controls = [points, points + handles, np.roll(points - handles, -1), np.roll(points, -1)]
    return Domain(Curve.bezier(_planar(np.stack(controls, axis=1))))


def holes(rng: Generator) -> Domain:
    """An outline with up to five round or angular holes, from 3% to 30% of its size."""
    outer = (paper, paper, rectilinear)[rng.integers(3)](rng)
    free, size, rings = outer.geometry, np.sqrt(outer.area), list(outer.rings)
    wanted = float(len(rings) + rng.integers(1, 6))
    while len(rings) < wanted:
        radius = size * _log_uniform(rng, 0.015, 0.25)
        center = rng.uniform(*np.reshape(outer.geometry.bounds, (2, 2)))
        room = shapely.Point(center).buffer(1.15 * radius)
        if not free.contains(room):
            wanted -= 0.02 * (len(rings) > len(outer.rings))  # a crowded outline takes fewer
            continue
        hole = Curve.arc((0, 0), 1) if rng.random() < 0.5 else _ring(_regular(rng.integers(3, 7)))
        squeeze = [1, 1 if rng.random() < 0.5 else _log_uniform(rng, 0.15, 1)]
        rings.append(hole.transformed(radius * _rotation(rng) * squeeze, center))
        free -= room
    return Domain(rings)


def rectilinear(rng: Generator) -> Domain:
    """A union of two to six overlapping rectangles."""
    region = shapely.box(0, 0, *rng.uniform(0.2, 1, 2))
    for _ in range(rng.integers(1, 6)):
        center, half = rng.uniform(*np.reshape(region.bounds, (2, 2))), rng.uniform(0.08, 0.5, 2)
        region |= shapely.box(*(center - half), *(center + half))
    return Domain(region)


def notched(rng: Generator) -> Domain:
    """A polygon with up to three wedges or slots cut in, some of them hair-thin."""
    region = shapely.Polygon(_planar(_jittered(rng, rng.integers(4, 9), 0.25)))
    for _ in range(rng.integers(1, 4)):
        tip, width = rng.uniform(0, 0.7), _log_uniform(rng, 0.005, 0.8)
        end = 0 if rng.random() < 0.6 else width / 4
        cut = np.array([(tip, end), (tip, -end), (2, -(end or width)), (2, end or width)])
        region -= shapely.Polygon((cut + np.array([0, rng.uniform(-0.3, 0.3)])) @ _rotation(rng))
    return Domain(region)


def many_sided(rng: Generator) -> Domain:
    """A jagged polygon of 9 to 40 sides."""
    count = rng.integers(9, 41)
    return Domain(_planar(_jittered(rng, count, rng.uniform(0.3, 2) / np.sqrt(3 * count))))


def rough(rng: Generator) -> Domain:
    """A polygon with detail finer than the lattice on one to three sides: a coastline, or rows of teeth."""
    corners = _jittered(rng, rng.integers(4, 8), 0.25)
    sides = [np.zeros(1, dtype=complex)] * len(corners)  # each from 0 to 1, less its end
    for side in rng.choice(len(corners), rng.integers(1, 4), replace=False):
        sides[side] = _coast(rng) if rng.random() < 0.65 else _teeth(rng)
    steps = np.roll(corners, -1) - corners
    return Domain(
        _planar(
            np.concatenate([a + step * side for a, step, side in zip(corners, steps, sides, strict=True)])
        )
    )


def _coast(rng: Generator) -> np.ndarray:
    points, roughness = np.array([0j, 1]), rng.uniform(0.05, 0.35)
    for _ in range(rng.integers(4, 8)):
        shifts = 0.5 + 1j * roughness * rng.uniform(-1.5, 1.5, len(points) - 1)
        points = np.insert(points, np.arange(1, len(points)), points[:-1] + np.diff(points) * shifts)
    return points[:-1]


def _teeth(rng: Generator) -> np.ndarray:
    count, pitch = rng.integers(3, 13), _log_uniform(rng, 0.008, 0.07)
    depth, width = 1j * pitch * _log_uniform(rng, 0.2, 4) * rng.choice([-1, 1]), pitch * rng.uniform(0.1, 0.8)
    tooth = np.array([0, depth, width + depth, width] if rng.random() < 0.5 else [0, width + depth])
    return np.append(0, 0.5 + pitch * (np.arange(count)[:, None] - count / 2) + tooth)


def elongated(rng: Generator) -> Domain:
    """A shape stretched two to twelve times or, one time in four, a bent strip."""
    if rng.random() < 0.75:
        shape = (paper, paper, rectilinear, symmetric)[rng.integers(4)](rng)
        return shape.transformed(_rotation(rng) * [[_log_uniform(rng, 2, 12)], [1]])
    sweep = rng.uniform(1, 6)
    outer, inner = Curve.arc((0, 0), 1, 0, sweep), Curve.arc((0, 0), rng.uniform(0.4, 0.9), sweep, -sweep)
    caps = [
        Curve.polyline([a.controls[-1, 3], b.controls[0, 0]]) for a, b in ((outer, inner), (inner, outer))
    ]
    return Domain(Curve.join([outer, caps[0], inner, caps[1]]))


def symmetric(rng: Generator) -> Domain:
    """Shapes with repeated values: discs, squares, other regular polygons, annuli and pointed stars."""
    disc, sides = Curve.arc((0, 0), 1), rng.integers(3, 13)
    kinds = (
        [disc],
        [_ring(_regular(4))],
        [_ring(_regular(sides))],
        [disc, Curve.arc((0, 0), rng.uniform(0.1, 0.7))],
        [_ring(_regular(2 * sides) * np.tile([1, rng.uniform(0.4, 0.9)], sides))],
    )
    kind = rng.choice(len(kinds), p=[0.1, 0.1, 0.25, 0.2, 0.35])
    return Domain(kinds[kind]).transformed(_rotation(rng))


def parts(rng: Generator) -> Domain:
    """Two or three separate shapes of different sizes."""
    rings: list[Curve] = []
    for place in range(rng.integers(2, 4)):
        rings += paper(rng).transformed(rng.uniform(0.3, 1) * np.eye(2), (1.3 * place, rng.random())).rings
    return Domain(rings)


FAMILIES: dict[str, Callable[[Generator], Domain]] = {
    draw.__name__: draw
    for draw in (paper, star, holes, rectilinear, notched, many_sided, rough, elongated, symmetric, parts)
}


def _log_uniform(rng: Generator, low: float, high: float) -> float:
    return low * (high / low) ** rng.random()


def _rotation(rng: Generator) -> Floats:
    return _planar(np.exp(2j * np.pi * rng.random()) * np.array([1, 1j]))


def _regular(sides: int | np.integer) -> np.ndarray:
    return np.exp(2j * np.pi * np.arange(sides) / sides)


def _jittered(rng: Generator, sides: int | np.integer, spread: float) -> np.ndarray:
    turns = 2j * np.pi / sides * rng.uniform(-0.4, 0.4, sides)
    return _regular(sides) * np.exp(turns + spread * rng.normal(size=sides))


def _planar(points: np.ndarray) -> Floats:
    return np.stack([points.real, points.imag], axis=-1)


def _ring(points: np.ndarray) -> Curve:
    return Curve.polyline(_planar(np.append(points, points[0])))
