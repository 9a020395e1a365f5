"""Continuous piecewise polynomials on a mesh that vanish on its fixed pieces."""

import numpy as np
from scipy.sparse import csc_array

from drumhead.fem.element import Element
from drumhead.fem.mesh import Mesh
from drumhead.geometry.curve import Floats, Indices, Mask


class Space:
    """Numbers the unknowns: those of the skeleton (vertices and edges), then each element's bubbles.

    Vectors are (unknowns, columns); their local form is (elements, functions, columns).
    """

    def __init__(self, mesh: Mesh, order: int) -> None:
        self.mesh, self.element = mesh, Element(order)
        count, vertices, fixed = len(mesh.triangles), len(mesh.points), mesh.outline.fixed
        self.free_edges = np.ones(mesh.edge_count, dtype=bool)
        self.free_edges[mesh.piece_edges[fixed]] = False
        free = np.concatenate([np.ones(vertices, dtype=bool), self.free_edges.repeat(order - 1)])
        free[mesh.anchors[fixed]] = free[mesh.piece_ends[fixed]] = False

        on_sides = vertices + (order - 1) * mesh.sides[:, None] + np.arange(order - 1)[:, None]
        slots = np.concatenate([mesh.ascending, on_sides.reshape(count, -1)], axis=1)
        self.skeleton = int(np.count_nonzero(free))
        self.size = self.skeleton + count * (self.element.size - self.element.skeleton)
        bubbles = np.arange(self.skeleton, self.size).reshape(count, -1)
        # A fixed function is given the number 0, and kept out of every product by `free`.
        numbers = (np.cumsum(free) - 1) * free
        self.numbers: Indices = np.concatenate([numbers[slots], bubbles], axis=1)
        self.free: Mask = np.concatenate([free[slots], np.ones(bubbles.shape, dtype=bool)], axis=1)

    def local(self, vectors: Floats) -> Floats:
        return vectors.take(self.numbers, axis=0) * self.free[..., None]

    def summation(self, *, skeleton: bool = False) -> csc_array:
        """The matrix that adds up the elements' stacked contributions, to all unknowns or to the skeleton."""
        functions = self.element.skeleton if skeleton else self.element.size
        return summation(
            self.numbers[:, :functions], self.free[:, :functions], self.skeleton if skeleton else self.size
        )


def summation(numbers: Indices, free: Mask, size: int) -> csc_array:
    starts = np.zeros(free.size + 1, dtype=np.int32)
    np.cumsum(free, out=starts[1:])
    return csc_array((np.ones(starts[-1]), numbers[free].astype(np.int32), starts), shape=(size, free.size))
