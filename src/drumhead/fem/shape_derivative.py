"""How eigenvalues of the Laplacian respond when the boundary moves.

This is the volume form: the exact derivative of the discrete problem as the mesh follows the boundary. It
converges at the eigenvalues' own rate, even at corners, where Hadamard's integral of the flux does not.
"""

from functools import cache

import numpy as np

from drumhead.fem import basis
from drumhead.fem.assembly import pointwise_frames
from drumhead.fem.element import Element, Rule
from drumhead.fem.mesh import Mesh
from drumhead.fem.modes import Modes
from drumhead.geometry.curve import Floats, Indices

Complexes = np.typing.NDArray[np.complex128]  # points or vectors of the plane, as x + i y

_NODES = np.linspace(0, 1, 4)  # determine a cubic along a side
_SIDE_FUNCTIONS: Indices = np.array([3, 6])  # the first side's quadratic and cubic, among the movers


def bernstein(t: np.ndarray) -> np.ndarray:
    """(..., 4) the share of each control point in a cubic at t."""
    t, degrees = t[..., None], np.arange(4)
    return [1, 3, 3, 1] * t**degrees * (1 - t) ** (3 - degrees)


def shape_gradients(modes: Modes, values: Floats, pairs: Indices) -> Complexes:
    """(segments, 4, pairs) gradients by the control points of `domain.boundary`, whose weights must be 1.

    The pair (i, i) gives the gradient of a simple eigenvalue. A repeated one has none: its copies move as the
    eigenvalues of the matrix whose entries are the derivatives for the pairs (i, j) among them.
    """
    mesh, element = modes.space.mesh, modes.space.element
    (rule, mover_gradients), (left, right) = _tables(element), pairs.T
    frames = pointwise_frames(mesh, rule.points) * modes.scale
    along, across = frames[:, :, 0, None] + 1j * frames[:, :, 1, None]  # (elements, 1, q)
    jacobians = (along.conj() * across).imag

    def gradient(reference: Floats) -> Complexes:
        return (1j / jacobians * along) * reference[1] - (1j / jacobians * across) * reference[0]

    heights = modes.coefficients.mT @ rule.values
    slopes = gradient(modes.coefficients.mT @ rule.gradients[:, None])
    # The integral of the energy-momentum tensor against the gradient of each function that moves an element.
    movers = gradient(mover_gradients) * (np.abs(jacobians) * rule.weights)
    forces = -movers.conj() @ (slopes[:, left] * slopes[:, right]).mT
    forces -= movers @ (heights[:, left] * heights[:, right]).mT * (values[left] + values[right]) / 2
    return _on_controls(mesh, forces)


def _on_controls(mesh: Mesh, forces: Complexes) -> Complexes:
    """Pass (elements, 9, pairs) forces on vertices and on the bulges of sides to the control points."""
    outline, count = mesh.outline, forces.shape[2]
    on_vertices = np.zeros((len(mesh.points), count), dtype=complex)
    np.add.at(on_vertices, mesh.ascending, forces[:, :3])
    # Inner vertices follow the nearest boundary. If they stayed, the tiny elements at a corner would be
    # sheared, and their errors magnified.
    inner = np.delete(np.arange(len(mesh.points)), mesh.anchors)
    points = mesh.points @ [1, 1j]
    influence = np.abs(points[mesh.anchors, None] - points[inner]) ** -4
    on_anchors = on_vertices[mesh.anchors] + influence / influence.sum(axis=0) @ on_vertices[inner]

    elements, sides = mesh.piece_sides
    on_nodes = _bulge_of_nodes().T @ forces[elements[:, None], sides[:, None] + _SIDE_FUNCTIONS]
    backward = mesh.anchors > mesh.piece_ends
    on_nodes[backward] = on_nodes[backward, ::-1]
    on_nodes[:, 0] += on_anchors
    gradients = np.zeros((len(outline.curve), 4, count), dtype=complex)
    shares = bernstein(outline.parameters(np.arange(len(outline)), _NODES))
    np.add.at(gradients, outline.segments, shares.mT @ on_nodes)
    return gradients


def _movers(points: Floats) -> Floats:
    """The three functions of the vertices, then the quadratic and the cubic one of each side."""
    return np.concatenate([basis.vertex_functions(points), basis.side_functions(points, 3)])


@cache
def _tables(element: Element) -> tuple[Rule, Floats]:
    """The smallest rule that is exact for products of modes, and the movers' gradients at its points."""
    (points, weights), own = basis.quadrature(element.order + 1), slice(element.size)
    values, gradients = element.functions(points), basis.gradients(element.functions, points)
    return Rule(points, weights, values[own], gradients[:, own]), basis.gradients(_movers, points)


@cache
def _bulge_of_nodes() -> Floats:
    """(2, 4) from a cubic's values along a side to the coefficients of that side's functions."""
    on_first_side = _movers(np.stack([_NODES, 0 * _NODES], axis=1))[[0, 1, *_SIDE_FUNCTIONS]]
    return np.linalg.inv(on_first_side.T)[2:].astype(float)
