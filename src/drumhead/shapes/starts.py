"""Where descents begin: at random, at the caller's shape, or at two shapes side by side."""

from dataclasses import replace

import numpy as np
import shapely

from drumhead.geometry import Domain
from drumhead.geometry.curve import Floats
from drumhead.geometry.errors import counted
from drumhead.shapes.families import Design, Family
from drumhead.shapes.objective import Objective
from drumhead.shapes.response import Response
from drumhead.shapes.size import Size

MAX_PARTS = 4
_WAVES = np.arange(2, 7)
# The order of rotation, and whether there is a mirror line. A descent keeps its start's symmetry until it
# gains by losing it, so these reach symmetric optima whose basins are narrow.
_SYMMETRIES = ((1, False), (2, False), (1, True), (3, False), (1, False), (1, True))
_STARLIKE = "can be seen whole from one point inside"
_SHARES = np.linspace(0.1, 0.9, 81)


def random_designs(family: Family, count: int, rng: np.random.Generator) -> list[Design]:
    designs = []
    for index in range(count):
        order, mirrored = _SYMMETRIES[index % len(_SYMMETRIES)]
        heights = rng.normal(size=(len(_WAVES), 2)) @ [1, 0 if mirrored else 1j]
        heights *= (_WAVES % order == 0) / _WAVES
        heights *= rng.uniform(0.08, 0.3) / np.linalg.norm(heights)
        radii = np.exp((np.exp(1j * family.angles[:, None] * _WAVES) @ heights).real)
        designs.append(Design.of_radii(family, radii))
    return designs


def designs_near(design: Design, count: int, rng: np.random.Generator) -> list[Design]:
    """The design, then ever rounder and shaken copies: a symmetric shape is often a saddle."""
    shaking = np.linalg.inv(design.family.stiffness)
    shakes = rng.normal(size=(count - 1, *design.parameters.shape)) @ shaking
    shakes *= 0.2 / np.sqrt(np.trace(shaking))
    return [design, *(design.rounded(at / count).moved(shake) for at, shake in enumerate(shakes, start=1))]


def traced(family: Family, domain: Domain, notices: list[str]) -> Design:
    """The family's likeness of a domain, about the origin and with area near pi."""
    origin, unit = domain.geometry.centroid.coords[0], np.sqrt(domain.area / np.pi)
    region = shapely.transform(domain.geometry, lambda points: (points - origin) / unit)
    if family.straight and domain.boundary.straight.all() and len(domain.boundary) <= len(family.basis):
        corners = _subdivided((domain.boundary.controls[:, 0] - origin) / unit, len(family.basis))
        design = Design(family, corners.T.reshape(1, -1), np.zeros(1, dtype=complex))
        if len(domain.rings) == 1 and design.sound:
            return design

    filled = shapely.polygons(shapely.get_exterior_ring(shapely.get_parts(region)))
    parts = shapely.get_parts(shapely.union_all(filled))
    if len(parts) > (limit := 1 if family.straight else MAX_PARTS):
        raise ValueError(f"the start has {len(parts)} parts, but may have {counted(limit, 'part')} at most")
    centers = np.array([_center(part) for part in parts])
    radii = np.array([_reach(*each, family.angles) for each in zip(parts, centers, strict=True)])
    means = radii.mean(axis=1, keepdims=True)
    for roundness in np.linspace(0, 1, 11):
        rounded = radii + roundness * (means - radii)
        design = Design(
            family, rounded @ family.from_radii.T, centers * (1 + 2 * roundness * (len(parts) > 1))
        )
        if design.sound:
            if (missed := (design.domain.geometry ^ region).area / region.area) > 0.02:
                kind = f"have {len(family.basis)} vertices" if family.straight else _STARLIKE
                notices.append(
                    f"the search began {missed:.0%} of the area away from the start, because its outlines "
                    f"have no holes, and {kind}"
                )
            return design
    raise ValueError("the start's parts reach around each other; move them apart")


def _subdivided(corners: Floats, count: int) -> Floats:
    """The same polygon with `count` vertices, by halving its longest sides."""
    while len(corners) < count:
        sides = np.roll(corners, -1, axis=0) - corners
        longest = np.hypot(*sides.T).argmax()
        corners = np.insert(corners, longest + 1, corners[longest] + sides[longest] / 2, axis=0)
    return corners


def _center(part: shapely.Polygon) -> complex:
    center = part.centroid if part.contains(part.centroid) else part.point_on_surface()
    return complex(center.x, center.y)


def _reach(part: shapely.Polygon, center: complex, angles: Floats) -> Floats:
    """The distance to the farthest boundary in each direction."""
    ends = center + np.outer(np.exp(1j * angles), [0, part.length])
    rays = shapely.linestrings(np.stack([ends.real, ends.imag], axis=-1))
    outline = part.exterior.simplify(1e-4 * np.sqrt(part.area))
    points, owners = shapely.get_coordinates(shapely.intersection(rays, outline), return_index=True)
    radii = np.zeros(len(angles))
    np.maximum.at(radii, owners, np.abs(points @ [1, 1j] - center))
    return radii


def side_by_side(first: Response, second: Response, objective: Objective, size: Size) -> Design:
    """The union of two designs, with the size shared in the way that suits the objective best.

    Its eigenvalues are those of both, so that choice needs no solve (Wolf and Keller, 1994).
    """
    power = 0.5 if size.measure == "area" else 1

    def merged(share: float) -> Floats:
        both = first.values / share ** (2 * power), second.values / (1 - share) ** (2 * power)
        return np.sort(np.concatenate(both))

    share = min(_SHARES, key=lambda share: objective(merged(share)))
    designs = first.design, second.design
    lengths = np.array([share, 1 - share]) ** power * [size.stretch(each.domain) for each in designs]
    lengths /= lengths.max()
    reaches = lengths * [np.abs(each.controls).max() for each in designs]
    parameters = lengths[:, None] * np.concatenate([each.parameters for each in designs])
    return replace(first.design, parameters=parameters, centers=1.25 * reaches * [-1 + 0j, 1])
