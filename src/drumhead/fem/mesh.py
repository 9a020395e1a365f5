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
    def sides(self) -> Indices:
        """(elements, 3) the edge that each side is."""
        return self._numbering[2].reshape(-1, 3)

    @cached_property
    def piece_ends(self) -> Indices:
        return self.anchors[self.outline.successors]

    @cached_property
    def piece_edges(self) -> Indices:
        low, high = np.minimum(self.anchors, self.piece_ends), np.maximum(self.anchors, self.piece_ends)
        return np.searchsorted(self._numbering[0], low * len(self.points) + high)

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
        pieces = self.outline.curved
        if not len(pieces):
            return pieces, np.zeros((0, 2, 3 * (MAP_ORDER - 1)))
        nodes, interpolation = _lobatto()
        forward = (self.anchors < self.piece_ends)[pieces, None]
        along = self.outline.at(pieces, np.where(forward, nodes, 1 - nodes))
        chords = along[:, -1:] - along[:, :1]
        offsets = along - along[:, :1] - nodes[:, None] * chords
        bent = np.abs(cross(offsets, chords)).max(axis=1) > _NEGLIGIBLE_AREA
        elements, sides = (array[pieces[bent]] for array in self.piece_sides)
        curved, rows = np.unique(elements, return_inverse=True)
        coefficients = np.zeros((len(curved), 2, MAP_ORDER - 1, 3))
        coefficients[rows, :, :, sides] = offsets[bent, 1:-1].mT @ interpolation
        return curved, coefficients.reshape(len(curved), 2, 3 * (MAP_ORDER - 1))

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
def _lobatto() -> tuple[Floats, Floats]:
    """Nodes on a side, and the matrix from values at the inner ones to coefficients.

    At Gauss-Lobatto nodes the interpolation error integrates to zero, which spares the eigenvalues.
    """
    inner = (np.polynomial.Legendre.basis(MAP_ORDER).deriv().roots().astype(float) + 1) / 2
    values = map_functions(np.stack([inner, np.zeros_like(inner)], axis=1))[::3]
    return np.concatenate([[0], inner, [1]]), np.linalg.inv(values)
