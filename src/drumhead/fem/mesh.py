"""Triangles that fill an outline, and the curved maps of those along it."""

from dataclasses import dataclass
from functools import cache, cached_property, partial

import numpy as np

from drumhead.fem import basis
from drumhead.fem.outline import Outline
from drumhead.geometry.curve import Floats, Indices, cross

MAP_ORDER = 8  # exact for cubics; leaves the eigenvalues of arcs within about 1e-12
_NEGLIGIBLE_AREA = 1e-13  # between a piece and its chord, in a domain of area 1

map_functions = partial(basis.side_functions, order=MAP_ORDER)


@dataclass(frozen=True, eq=False)
class Mesh:
    """A conforming triangulation. No vertex joins triangles that touch at that point alone."""

    points: Floats  # (vertices, 2)
    triangles: Indices  # (elements, 3), counterclockwise
    outline: Outline  # one piece for each side on the boundary
    anchors: Indices  # (pieces,) the vertex where each piece starts
    # Inner edges that curve, and (edges, nodes, 2) offsets from their chords at the inner `map_nodes`.
    bends: tuple[Indices, Floats] = (np.zeros(0, dtype=np.intp), np.zeros((0, MAP_ORDER - 1, 2)))

    @cached_property
    def ascending(self) -> Indices:
        """The triangles with their vertices in the order of the reference element."""
        return np.sort(self.triangles, axis=1)

    @cached_property
    def _numbering(self) -> tuple[Indices, Indices, Indices]:
        low, high = self.ascending[:, basis.SIDES[:, 0]], self.ascending[:, basis.SIDES[:, 1]]
        return np.unique((low * len(self.points) + high).ravel(), return_index=True, return_inverse=True)

    @property
    def edge_count(self) -> int:
        return len(self._numbering[0])

    @property
    def edges(self) -> Indices:
        """(edges, 2) vertices, the lower first."""
        return np.stack(np.divmod(self._numbering[0], len(self.points)), axis=1)

    def edge_between(self, first: Indices, second: Indices) -> Indices:
        low, high = np.minimum(first, second), np.maximum(first, second)
        return np.searchsorted(self._numbering[0], low * len(self.points) + high)

    @property
    def sides(self) -> Indices:
        """(elements, 3) the edge that each side is."""
        return self._numbering[2].reshape(-1, 3)

    @cached_property
    def piece_ends(self) -> Indices:
        return self.anchors[self.outline.successors]

    @cached_property
    def piece_edges(self) -> Indices:
        return self.edge_between(self.anchors, self.piece_ends)

    @property
    def piece_sides(self) -> tuple[Indices, Indices]:
        """The element that each piece bounds, and which of its sides the piece is."""
        return np.divmod(self._numbering[1][self.piece_edges], 3)

    @cached_property
    def frames(self) -> Floats:
        """(elements, 2, 2) the images of the two reference axes under the straight map."""
        corners = self.points[self.ascending]
        return corners[:, 1:] - corners[:, :1]

    @cached_property
    def determinants(self) -> Floats:
        return cross(self.frames[:, 0], self.frames[:, 1])

    @cached_property
    def bulges(self) -> tuple[Indices, Floats]:
        """The curved elements, and (curved, 2, functions) coefficients of what their maps add."""
        (edges, offsets), pieces = self.bends, self.outline.curved
        if len(pieces):
            nodes, forward = map_nodes(), (self.anchors < self.piece_ends)[pieces, None]
            along = self.outline.at(pieces, np.where(forward, nodes, 1 - nodes))
            chords = along[:, -1:] - along[:, :1]
            strays = (along - along[:, :1] - nodes[:, None] * chords)[:, 1:-1]
            bent = np.abs(cross(strays, chords)).max(axis=1) > _NEGLIGIBLE_AREA
            edges, offsets = (
                np.append(edges, self.piece_edges[pieces[bent]]),
                np.vstack([offsets, strays[bent]]),
            )
        if not len(edges):
            return edges, np.zeros((0, 2, 3 * (MAP_ORDER - 1)))
        rows = np.zeros(self.edge_count, dtype=np.intp)  # row 0 is that of a straight edge
        rows[edges] = 1 + np.arange(len(edges))
        table = np.vstack([np.zeros((1, 2, MAP_ORDER - 1)), offsets.mT @ interpolation()])
        curved = np.flatnonzero(rows[self.sides].any(axis=1))
        return curved, table[rows[self.sides[curved]]].transpose(0, 2, 3, 1).reshape(len(curved), 2, -1)

    def positions(self, reference: Floats) -> Floats:
        """(elements, n, 2) images of (n, 2) reference points."""
        curved, coefficients = self.bulges
        positions = self.points[self.ascending[:, :1]] + reference @ self.frames
        positions[curved] += (coefficients @ map_functions(reference)).mT
        return positions

    def curved_frames(self, reference: Floats) -> Floats:
        """(2, curved, 2, n) derivatives of the curved maps, by reference axis and then by coordinate."""
        curved, coefficients = self.bulges
        bending = coefficients.reshape(-1, coefficients.shape[2]) @ _map_gradients(reference.tobytes())
        return bending.reshape(2, -1, 2, len(reference)) + self.frames[curved].transpose(1, 0, 2)[..., None]


@cache
def _map_gradients(reference: bytes) -> Floats:
    return basis.gradients(map_functions, np.frombuffer(reference).reshape(-1, 2))


@cache
def map_nodes() -> Floats:
    """Where along a side its curve is interpolated.

    At Gauss-Lobatto nodes the interpolation error integrates to zero, which spares the eigenvalues.
    """
    inner = np.polynomial.Legendre.basis(MAP_ORDER).deriv().roots().astype(float)
    return np.concatenate([[0], (inner + 1) / 2, [1]])


@cache
def interpolation() -> Floats:
    """The matrix from offsets at the inner nodes to the coefficients of one side's functions."""
    inner = map_nodes()[1:-1]
    return np.linalg.inv(map_functions(np.stack([inner, np.zeros_like(inner)], axis=1))[::3])
