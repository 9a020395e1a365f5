"""Responses from the surrogate, a batch at a time.

Its values carry lattice noise, so differences of them are useless. The slopes come from Hadamard's formula
instead, with each mode's flux read off just inside the boundary. They are good to about a tenth, which is
enough to find a basin.
"""

from collections.abc import Callable
from functools import cache, partial

import numpy as np

from drumhead.fem.shape_derivative import Complexes, bernstein
from drumhead.geometry import Domain
from drumhead.geometry.curve import Floats
from drumhead.shapes.families import Design
from drumhead.shapes.response import Response, at_size, coupled_pairs, probes
from drumhead.shapes.size import RATES, SHARES, Size
from drumhead.surrogate.estimates import estimate
from drumhead.surrogate.lattice import lay_lattice
from drumhead.surrogate.model import Surrogate
from drumhead.surrogate.placement import place
from drumhead.surrogate.prediction import load_model

_BATCH = 64
_CHORDS = 72
_FEWEST_NODES, _NODES_A_MODE = 150, 12
_TRUSTED = 1e-2  # the largest estimated error


def predicted_responses(
    designs: list[Design], count: int, size: Size, *, rough: bool = False
) -> list[Response | None]:
    """For smooth designs; None for those that the surrogate cannot vouch for.

    If `rough`, the lattice is only as fine as the last mode needs.
    """
    surrogate = load_model(None, count, "cpu")
    assert isinstance(surrogate, Surrogate)
    nodes = _FEWEST_NODES + _NODES_A_MODE * count if rough else surrogate.lattices[0]
    batches = (designs[first : first + _BATCH] for first in range(0, len(designs), _BATCH))
    return [response for batch in batches for response in _batch(surrogate, nodes, batch, count, size)]


def _batch(
    surrogate: Surrogate, nodes: int, designs: list[Design], count: int, size: Size
) -> list[Response | None]:
    domains = [_polygon(design) for design in designs]
    placement = place(domains, nodes)
    lattice = lay_lattice(placement)
    firsts = np.searchsorted(lattice.owners, np.arange(len(designs)))

    def heights(index: int, nodal: np.ndarray, points: Complexes) -> Floats:
        """Linear interpolation, with zero at the nodes outside."""
        cells, weights = lattice.grid.triangles(index, placement.locate(index, points))
        corners = lattice.nodes.take(cells.T, mode="clip") - firsts[index]
        weights = weights.T * (corners >= 0)
        return (weights[:, None] @ nodal[:, :count].take(corners, axis=0, mode="clip"))[:, 0]

    responses: list[Response | None] = [None] * len(designs)
    for index, found in enumerate(estimate(surrogate.network, domains, nodes)):
        if found and found.errors[:count].max() <= _TRUSTED:
            modes, spacing = partial(heights, index, found.nodal), 1 / abs(placement.factors[index])
            responses[index] = _response(designs[index], size, found.values[:count], modes, spacing)
    return responses


def _polygon(design: Design) -> Domain:
    """The outline in chords shorter than a lattice's links. They cut it, so as to keep its area."""
    shares = _corner_shares(_CHORDS // design.controls.shape[1] + 3)
    return Domain([(part @ shares.T).ravel().view(float).reshape(-1, 2) for part in design.controls])


@cache
def _corner_shares(chords: int) -> Floats:
    """(chords, 4) for points of a cubic, moved out by 2/3 of a chord's sagitta."""
    t = np.arange(chords) / chords
    return bernstein(t) - (bernstein(t - 1 / chords) - 2 * bernstein(t) + bernstein(t + 1 / chords)) / 12


def _response(
    design: Design, size: Size, values: Floats, modes: Callable[[Complexes], Floats], depth: float
) -> Response:
    """`modes` gives (points, count) heights, all to one scale, and is reliable from `depth` inwards."""
    rims, steps = ((design.controls @ table.T).reshape(len(design.centers), -1) for table in (SHARES, RATES))
    after, before = (np.arange(rims.shape[1]) + 1) % rims.shape[1], np.arange(rims.shape[1]) - 1
    curvatures = np.angle(steps[:, after] / steps[:, before]) / np.abs(rims[:, after] - rims[:, before])
    bends, points, normals = (depth * curvatures.ravel()).clip(-1, 1), rims.ravel(), -1j * steps.ravel()
    heights = modes(np.append(points - depth * normals / np.abs(normals), probes(design, len(values))))
    # Beside a curved wall, a mode grows as the logarithm of the distance from the center of curvature.
    fluxes = heights[: len(points)] / (1 + bends / 2 + bends**2 / 4)[:, None]
    # Rellich's identity gives each flux's true size, which also takes out the bias of reading it at a depth.
    spokes = (rims - design.centers[:, None]).ravel()
    fluxes *= np.sqrt(2 * values / ((spokes.conj() * normals).real @ fluxes**2))
    pairs = coupled_pairs(values)
    products = (fluxes[:, pairs[:, 0]] * fluxes[:, pairs[:, 1]]).reshape(-1, len(SHARES), len(pairs))
    gradients = -(SHARES.T * normals.reshape(-1, 1, len(SHARES))) @ products
    return at_size(design, size, values, pairs, gradients, heights[len(points) :].T)
