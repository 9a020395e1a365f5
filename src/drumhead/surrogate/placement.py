"""Boundaries in the coordinates of a triangular lattice, many domains at a time.

Points are complex numbers. The nodes are p + q * SKEW for whole p and q, one unit from their six neighbors.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from numpy.typing import NDArray

from drumhead.geometry import Domain
from drumhead.geometry.curve import Floats, Indices, Mask
from drumhead.geometry.outline import edges_of_all

Complexes = NDArray[np.complex128]

SKEW = np.exp(1j * np.pi / 3)
CELL_AREA = np.sqrt(3) / 2  # for each node
# An angle and a shift of no special value: walls then cross the lattice at all offsets, so that their
# errors average out, and no vertex of a symmetric shape falls on a node.
_HEADING, _SHIFT = np.exp(0.2137j), 0.3719 + 0.1583j
_SPARSEST = 300  # the squared diagonal of the bounding box, over the area
_HAIRLINE = 0.05  # a hole of less area is a crack, which must be twice as long for the links to measure it


@dataclass(frozen=True, eq=False)
class Placement:
    """The edges of all domains, each domain moved by its own similarity map."""

    nodes: int  # about how many each domain covers
    starts: Complexes  # (edges,), with the region on the left
    ends: Complexes
    owners: Indices  # (edges,) the domain of each, ascending
    turns: Floats  # (edges,) the angle by which the boundary turns at each start; negative if re-entrant
    centers: Complexes  # (domains,) these three define `locate`
    factors: Complexes
    mirrored: Mask
    resolved: Mask  # (domains,) false if a hole is so small that the links may pass it by

    def locate(self, domain: int, points: Complexes) -> Complexes:
        """Where points of a domain's own plane lie on the lattice."""
        turned = (points - self.centers[domain]) * self.factors[domain]
        return (turned.conj() if self.mirrored[domain] else turned) * _HEADING + _SHIFT

    def restore(self, domain: int, points: Complexes) -> Complexes:
        """The inverse of `locate`."""
        turned = (points - _SHIFT) / _HEADING
        turned = turned.conj() if self.mirrored[domain] else turned
        return turned / self.factors[domain] + self.centers[domain]


def fits(domains: Sequence[Domain], nodes: int) -> Mask:
    """Whether each is wide enough for this many nodes, and so compact that a grid around it is small."""
    geometries = [domain.geometry for domain in domains]
    sides, bounds = np.sqrt(shapely.area(geometries)), shapely.bounds(geometries)
    diagonals = np.hypot(*(bounds[:, 2:] - bounds[:, :2]).T)
    return (shapely.length(geometries) / sides < np.sqrt(nodes)) & (diagonals / sides < np.sqrt(_SPARSEST))


def place(domains: Sequence[Domain], nodes: int, rng: np.random.Generator | None = None) -> Placement:
    """Scale each domain to cover about `nodes` nodes, and turn it by its own moments, or at random.

    The paper's alignment is no use here: it takes one domain at a time, and a third of a prediction's time.
    """
    first, last, rings, ring_owners = edges_of_all(domains)
    starts, ends, owners = first.view(complex)[:, 0], last.view(complex)[:, 0], ring_owners[rings]
    heads = np.searchsorted(owners, np.arange(len(domains)))
    scales = np.sqrt(nodes * CELL_AREA / np.array([domain.area for domain in domains]))
    origins, stretch = starts[heads], scales[owners]
    starts, steps = (starts - origins[owners]) * stretch, (ends - starts) * stretch
    centers, axes, mirrored = _frames(starts, steps, owners, heads)
    if rng is not None:
        axes = np.exp(2j * np.pi * rng.random(len(domains)))

    ring_heads = np.searchsorted(rings, np.arange(len(ring_owners)))
    ring_tails = np.append(ring_heads[1:], len(rings)) - 1
    before, after = np.arange(-1, len(rings) - 1), np.arange(1, len(rings) + 1)
    before[ring_heads], after[ring_tails] = ring_tails, ring_heads
    turns = np.angle(steps * steps[before].conj())
    spokes = starts - starts[ring_heads][rings]
    areas = np.add.reduceat((spokes.conj() * steps).imag, ring_heads) / 2  # negative for holes
    is_small = np.maximum.reduceat(abs(spokes), ring_heads) < np.where(areas > -_HAIRLINE, 2, 1)
    resolved = np.bincount(ring_owners, (areas <= 0) & is_small) == 0

    starts, flipped = (starts - centers[owners]) * axes[owners], mirrored[owners]
    starts = np.where(flipped, starts.conj(), starts) * _HEADING + _SHIFT
    ends = starts[np.where(flipped, before, after)]  # a mirror image is walked the other way round
    centers = origins + centers / scales
    return Placement(nodes, starts, ends, owners, turns, centers, axes * scales, mirrored, resolved)


def _frames(
    starts: Complexes, steps: Complexes, owners: Indices, heads: Indices
) -> tuple[Complexes, Complexes, Mask]:
    """Each boundary's centroid, and the turn and reflection that its second and third moments ask for."""
    lengths, middles = abs(steps), starts + steps / 2
    perimeters = np.add.reduceat(lengths, heads)
    centers = np.add.reduceat(middles * lengths, heads).astype(complex) / perimeters
    middles -= centers[owners]
    squares, spreads = lengths * middles * middles, lengths * steps * steps
    tie = 1e-9 * perimeters**3 * _SHIFT  # so that rounding does not decide for a symmetric shape
    axes = np.exp(-0.5j * np.angle(np.add.reduceat(squares + spreads / 12, heads) + tie))
    skewness = np.add.reduceat(middles * (squares + spreads / 4), heads) * axes**3 + tie
    return centers, np.where(skewness.real < 0, -axes, axes), skewness.real * skewness.imag < 0


def skewed(points: Complexes) -> tuple[Floats, Floats]:
    """The coordinates p and q of points p + q * SKEW."""
    q = points.imag / CELL_AREA
    return points.real - q / 2, q
