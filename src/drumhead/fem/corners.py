"""Singular corners, and the geometric layers of elements that resolve them."""

import numpy as np

from drumhead.fem.mesh import Mesh
from drumhead.geometry.curve import Floats, Indices

RATIO = 0.2  # between the sizes of successive layers
MAX_LAYERS = 17  # the tip is then 1e-12 of its element, and coordinates have no digits for more


def exponents(mesh: Mesh) -> Floats:
    """For each vertex, the alpha for which modes go as r^alpha there; infinite where they are smooth."""
    outline = mesh.outline
    half_waves = np.where(outline.fixed == outline.fixed[outline.successors], 1, 0.5)
    alphas = half_waves * np.pi / np.maximum(np.pi - outline.turns, 1e-3)
    result = np.full(len(mesh.points), np.inf)
    result[mesh.piece_ends] = np.where(
        (np.abs(alphas - np.round(alphas)) < 1e-4) | (alphas > 4), np.inf, alphas
    )
    return result


def layers_to_gain(factors: Floats, exponents: Floats) -> Indices:
    """How many more layers divide the errors at corners by these factors."""
    return np.ceil(np.log(np.maximum(factors, 1)) / (-2 * exponents * np.log(RATIO))).astype(np.intp)


def graded(mesh: Mesh, layers: Indices) -> tuple[Mesh, Indices]:
    """The mesh with layers[v] rings of elements round each boundary vertex v, and each element's parent.

    Old vertices keep their numbers.
    """
    parents = np.arange(len(mesh.triangles))
    waiting = layers > 0
    while waiting.any():
        # Corners that share a triangle take turns; scrambled ranks keep the number of turns small.
        ranks = np.zeros(len(mesh.points), dtype=np.intp)
        ranks[: len(layers)] = waiting * (1 + np.arange(len(layers)) * 2654435761 % 2**32)
        contest = ranks[mesh.triangles]
        ranks[mesh.triangles[contest < contest.max(axis=1, keepdims=True)]] = 0
        chosen = ranks[: len(layers)] > 0
        ranks[: len(layers)] = layers * chosen
        mesh, origins = _layered(mesh, ranks)
        parents, waiting = parents[origins], waiting & ~chosen
    return mesh, parents


def _layered(mesh: Mesh, layers: Indices) -> tuple[Mesh, Indices]:
    """`graded`, for corners of which no two share a triangle."""
    count, outline = len(mesh.points), mesh.outline
    elements, places = np.nonzero(layers[mesh.triangles])
    tip, right, left = mesh.triangles[elements, (places + np.arange(3)[:, None]) % 3]

    # A spoke is an edge from a corner. It gains one vertex for each layer, numbered inwards.
    spokes, which = np.unique(np.concatenate([tip * count + right, tip * count + left]), return_inverse=True)
    hubs, ends = np.divmod(spokes, count)
    spoke, level, firsts = _levels(layers[hubs])
    reach = RATIO ** (level + 1.0)
    hub, end = hubs[spoke], ends[spoke]
    points = mesh.points[hub] + reach[:, None] * (mesh.points[end] - mesh.points[hub])

    fan, ring, _ = _levels(layers[tip])
    outermost = count + firsts[which].reshape(2, -1)
    inner_right, inner_left = inner = outermost[:, fan] + ring
    outer_right, outer_left = np.where(ring == 0, [right[fan], left[fan]], inner - 1)
    # Each ring's quadrilateral is cut along its shorter diagonal.
    lengths = np.hypot(*(mesh.points[ends] - mesh.points[hubs]).T)[which].reshape(2, -1)
    to_left = (lengths[1] < lengths[0])[fan]
    rings = [
        [outer_right, outer_left, np.where(to_left, inner_right, inner_left)],
        [inner_left, inner_right, np.where(to_left, outer_left, outer_right)],
    ]
    triangles = mesh.triangles.copy()
    triangles[elements] = np.array([tip, *(outermost + layers[tip] - 1)]).T
    triangles = np.concatenate([triangles, np.array(rings).mT.reshape(-1, 3)])
    origins = np.concatenate([np.arange(len(mesh.triangles)), elements[fan], elements[fan]])

    leaving = np.full(count, -1)
    leaving[mesh.anchors] = np.arange(len(outline))
    following = np.full(count, -1)
    following[mesh.anchors] = mesh.piece_ends
    outward = following[hub] == end
    rim = np.flatnonzero(outward | (following[end] == hub))
    owners = np.concatenate([np.arange(len(outline)), leaving[np.where(outward, hub, end)[rim]]])
    fractions = np.concatenate([np.zeros(len(outline)), np.where(outward, reach, 1 - reach)[rim]])
    order = np.lexsort((fractions, owners))
    outline = outline.cut(owners[order], fractions[order])
    anchors = np.concatenate([mesh.anchors, count + rim])[order]
    points = np.concatenate([mesh.points, points])
    if len(outline.curved):
        points[anchors[outline.curved]] = outline.starts[outline.curved]
    return Mesh(points, triangles, outline, anchors), origins


def _levels(counts: Indices) -> tuple[Indices, Indices, Indices]:
    """Every (i, level) with level below counts[i], and where each i starts in that list."""
    owners, firsts = np.repeat(np.arange(len(counts)), counts), np.cumsum(counts) - counts
    return owners, np.arange(len(owners)) - firsts[owners], firsts
