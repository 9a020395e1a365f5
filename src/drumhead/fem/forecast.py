"""The first plan, from the geometry alone.

Its constants are fitted so that at tol = 1e-4 about one random domain in twenty needs a repair. They decide
only the speed: the error estimate decides when a plan is good enough.
"""

import numpy as np

from drumhead.fem import corners
from drumhead.fem.assembly import Sampler
from drumhead.fem.errors import check_size
from drumhead.fem.interfaces import fitted
from drumhead.fem.mesh import Mesh
from drumhead.fem.meshing import fill
from drumhead.fem.outline import Outline
from drumhead.fem.plan import MAX_ORDER, Plan, excess_over_fair_share
from drumhead.geometry.curve import Floats, Indices, cross

_FREE_PIECES = 20  # an outline with no more than this forces no elements that the modes would not need


def first_plan(outline: Outline, count: int, tol: float, sample: Sampler | None) -> Plan:
    """A plan that usually meets `tol` for `count` values on an outline of area 1."""
    # Weyl's law with its boundary term gives the wavenumbers of the first and last modes.
    rim = max(np.sum(np.where(outline.fixed, outline.lengths, -outline.lengths)), 0)
    wavenumbers = (rim + np.sqrt(rim**2 + 16 * np.pi * np.array([1, count + 2]))) / 2
    order, size = _order_and_size(outline, count, tol, wavenumbers[1])
    size = min(size, 0.25 if sample else 0.6)
    base = fill(outline.resolved(size, turn=np.pi / 2 * min(tol / 1e-4, 1) ** 0.07), size)
    base = fitted(base, sample)
    exponents = corners.exponents(base)
    return Plan(base, size, order, _layers(base, exponents, order, tol, wavenumbers), exponents, sample)


def waves_per_element(order: Indices | int, tol: float) -> Floats:
    """The size times wavenumber at which smooth modes about meet `tol`: errors go as its power 2 order."""
    return order * np.minimum((2.6 + 0.11 * np.log10(tol)) * tol ** (0.5 / order), 1.3)


def _order_and_size(outline: Outline, count: int, tol: float, wavenumber: float) -> tuple[int, float]:
    """High orders suit smooth modes, but cost too much on the many elements of a detailed outline."""
    digits = -np.log10(tol)
    lowest = max(int(digits / 2 + 0.9), 2)
    # The lowest order is too low for layers, so it serves only outlines whose corners are too slight for any.
    following = outline.successors
    kinks = cross(outline.chords, outline.chords[following]) ** 2 / (
        outline.lengths * outline.lengths[following]
    )
    lowest += bool(kinks.sum() > tol * lowest**4 / 5)
    orders = np.arange(lowest, min(int(0.85 * digits + 3.1) + count // 200, MAX_ORDER) + 1)
    sizes = waves_per_element(orders, tol) / wavenumber
    unknowns = (3.5 / sizes**2 + 3 * max(len(outline) - _FREE_PIECES, 0)) * orders**2 / 2
    best = np.argmin(unknowns) if len(outline) > _FREE_PIECES else -1
    check_size(unknowns[best], count)
    return int(orders[best]), float(sizes[best])


def _layers(mesh: Mesh, exponents: Floats, order: int, tol: float, wavenumbers: Floats) -> Indices:
    """A mode of r^alpha at a corner loses its energy within about size / order^2 of the tip."""
    layers, singular = np.zeros(len(mesh.points), dtype=np.intp), np.flatnonzero(np.isfinite(exponents))
    if len(singular):
        sizes = np.zeros(len(mesh.points))
        np.maximum.at(sizes, mesh.triangles, np.sqrt(np.abs(mesh.determinants))[:, None])
        # Where the sides are short, the corner is a detail of a wall along which the mode is about linear.
        outline, sides = mesh.outline, np.zeros(len(mesh.points))
        lengths = np.bincount(outline.segments, outline.lengths)[outline.segments]
        sides[mesh.piece_ends] = np.maximum(lengths, lengths[outline.successors])
        alphas = exponents[singular, None]
        energies = (sizes[singular, None] * wavenumbers / order**2) ** (2 * alphas) / wavenumbers**2
        energies *= np.minimum(sides[singular, None] * wavenumbers, 1) ** np.maximum(2 - 2 * alphas, 0)
        errors = 1.6 * alphas**-1.5 * np.sin(np.pi * alphas) ** 2 * energies.max(axis=1, keepdims=True)
        layers[singular] = corners.layers_to_gain(excess_over_fair_share(errors / tol), alphas[:, 0])
    return np.minimum(layers, corners.MAX_LAYERS)
