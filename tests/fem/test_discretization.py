"""The parts of the solver against theory, against dense algebra and against scikit-fem."""

import numpy as np
import pytest
import scipy.linalg
import skfem
from scipy.sparse import block_diag
from skfem.models import laplace, mass

from drumhead import Curve
from drumhead.fem import basis, corners, skeleton, solve_uniform, triangulate
from drumhead.fem.assembly import element_matrices
from drumhead.fem.lanczos import lowest_eigenpairs
from drumhead.fem.pencil import Pencil
from drumhead.fem.space import Space

SQUARE = [(0, 0), (1, 0), (1, 1), (0, 1)]
L_SHAPE = [(0, 0), (0, 1), (-1, 1), (-1, -1), (1, -1), (1, 0)]


def pencil_on(mesh, order):
    space = Space(mesh, order)
    return Pencil(space, *element_matrices(mesh, space.element.rule()))


def dense_values(pencil):
    total = pencil.space.summation()
    matrices = [
        (total @ block_diag(blocks) @ total.T).toarray() for blocks in (pencil.stiffness, pencil.mass)
    ]
    return scipy.linalg.eigvalsh(*matrices)


@pytest.mark.parametrize("to_sides", [False, True])
def test_quadrature_is_exact(to_sides):
    points, weights = basis.quadrature(6, to_sides=to_sides)
    assert weights @ (points[:, 0] ** 5 * points[:, 1] ** 3) == pytest.approx(120 * 6 / 3628800, rel=1e-12)


@pytest.mark.parametrize("order", [1, 2, 3, 4])
def test_the_same_values_as_lagrange_elements_in_scikit_fem(order):
    mesh = triangulate(L_SHAPE, size=0.3)
    element = getattr(skfem, f"ElementTriP{order}")()
    theirs = skfem.Basis(skfem.MeshTri(mesh.points.T.copy(), mesh.triangles.T.copy()), element)
    matrices = skfem.condense(
        laplace.assemble(theirs), mass.assemble(theirs), D=theirs.get_dofs(), expand=False
    )
    expected = scipy.linalg.eigvalsh(*(matrix.toarray() for matrix in matrices))
    assert dense_values(pencil_on(mesh, order)) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(
    ("shape", "exact", "order", "slope"),
    [
        (SQUARE, 2 * np.pi**2, 1, 2),
        (SQUARE, 2 * np.pi**2, 2, 4),
        (SQUARE, 2 * np.pi**2, 3, 6),
        (Curve.arc((0, 0), 0.5), 4 * 2.404825557695773**2, 3, 6),
        (L_SHAPE, 9.639723844021946, 3, 4 / 3),
    ],
)
def test_convergence_order(shape, exact, order, slope):
    sizes = 0.15 * 0.75 ** np.arange(5)
    errors = [solve_uniform(shape, 1, order=order, size=size).values[0] / exact - 1 for size in sizes]
    assert np.polyfit(np.log(sizes), np.log(errors), 1)[0] == pytest.approx(slope, rel=0.2)


@pytest.mark.parametrize("dense_limit", [0, 10_000])
def test_inertia_and_lanczos_agree_with_dense_algebra(dense_limit, monkeypatch):
    monkeypatch.setattr(skeleton, "_DENSE_LIMIT", dense_limit)
    pencil = pencil_on(triangulate(L_SHAPE, size=0.5), 5)
    values = dense_values(pencil)
    for count in (1, 7, 30, 150):  # the last shift lies above the bubbles' own values
        assert pencil.count_below((values[count - 1] + values[count]) / 2) == count
    assert lowest_eigenpairs(pencil, 25, tol=1e-10).values[:25] == pytest.approx(values[:25], rel=1e-9)


def test_layers_keep_the_mesh_conforming_and_the_area_exact():
    pacman = Curve.join(
        [
            Curve.arc((0, 0), 1, 0.5, 5.5),
            Curve.polyline([(np.cos(6), np.sin(6)), (0, 0), (np.cos(0.5), np.sin(0.5))]),
        ]
    )
    base = triangulate(pacman, size=0.5)
    assert corners.exponents(base).min() == pytest.approx(np.pi / 5.5)
    layers = np.zeros(len(base.points), dtype=int)
    layers[base.anchors] = 1 + np.arange(len(base.anchors)) % 3
    mesh, _ = corners.graded(base, layers)
    assert 3 * len(mesh.triangles) == 2 * mesh.edge_count - len(mesh.outline)
    _, masses = element_matrices(mesh, Space(mesh, 6).element.rule())
    assert masses[:, :3, :3].sum() == pytest.approx(5.5 / 2, rel=1e-11)
