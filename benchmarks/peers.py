"""The alternatives that drumhead's solver is timed against, each from outline to eigenvalues."""

from dataclasses import dataclass

import numpy as np
import pythoncdt as cdt
import shapely
import skfem
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator, eigsh, splu
from skfem.models import laplace, mass


def plain_p1(domain, k, size=0.01):
    """The paper's method as one would script it: linear elements of this size in scikit-fem, and `eigsh`."""
    ring = domain.geometry.exterior
    if domain.boundary.straight.all():
        points = shapely.get_coordinates(ring.segmentize(size))[:-1]
    else:
        distances = np.linspace(0, ring.length, int(ring.length / size), endpoint=False)
        points = shapely.get_coordinates(shapely.line_interpolate_point(ring, distances))
    indices = np.arange(len(points), dtype=np.uintc)
    mesher = cdt.Triangulation(
        cdt.VertexInsertionOrder.AUTO, cdt.IntersectingConstraintEdges.TRY_RESOLVE, 0.0
    )
    mesher.insert_vertices(points)
    mesher.insert_edges(np.stack([indices, np.roll(indices, -1)], axis=1))
    outside = mesher.collect_outer_triangles_and_holes()
    mesher.refine_triangles(10**6, cdt.RefinementCriterion.LARGEST_AREA, 2 / 3 * size**2, outside)
    mesher.finalize_triangulation(outside)
    vertices = mesher.vertices_array().view(float).reshape(-1, 2)
    mesh = skfem.MeshTri(
        vertices.T.copy(), mesher.triangles_array()["vertices"].T.astype(np.int32, order="C")
    )
    basis = skfem.Basis(mesh, skfem.ElementTriP1())
    stiffness, weights = skfem.condense(
        laplace.assemble(basis), mass.assemble(basis), D=basis.get_dofs(), expand=False
    )
    return np.sort(eigsh(stiffness, k, weights, sigma=0)[0])


@dataclass(frozen=True)
class NGSolve:
    """NGSolve with hp refinement at singular corners, and SciPy's `eigsh` on its matrices.

    SuperLU does the factorization: NGSolve's own sparse Cholesky is slower on matrices this small.
    """

    order: int
    size: float  # of the mesh, over the square root of the area
    levels: int = 0  # of geometric refinement
    graded_above: float = 180  # degrees of a corner
    curvature: float = 1.0  # elements for each radius of curvature
    tol: float = 1e-3  # of the residual; eigenvalues get about its square

    def __call__(self, domain, k):
        import ngsolve as ng

        mesh = self._mesh(domain)
        space = ng.H1(mesh, order=self.order, dirichlet=".*")
        u, v = space.TnT()
        free = np.array(space.FreeDofs(), dtype=bool)

        def assemble(form):
            assembled = ng.BilinearForm(form * ng.dx).Assemble()  # owns the memory of the three arrays
            entries, columns, starts = assembled.mat.CSR()
            matrix = csr_array((entries.NumPy(), columns.NumPy(), starts.NumPy().astype(np.int32)))
            return matrix[free][:, free]

        stiffness, weights = assemble(ng.grad(u) * ng.grad(v)), assemble(u * v)
        factors = splu(
            stiffness.T, permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True}
        )
        inverse = LinearOperator(stiffness.shape, factors.solve, dtype=float)
        start = np.random.default_rng(0).standard_normal(free.sum())
        return np.sort(eigsh(stiffness, k, weights, sigma=0, OPinv=inverse, tol=self.tol, v0=start)[0])

    def _mesh(self, domain):
        import ngsolve as ng
        from netgen import geom2d, occ

        ring, size = domain.boundary, self.size * np.sqrt(domain.area)
        if not ring.straight.all():
            edges = [occ.BezierCurve([occ.Pnt(x, y, 0) for x, y in controls]) for controls in ring.controls]
            geometry = occ.OCCGeometry(occ.Face(occ.Wire(edges)), dim=2)
            mesh = ng.Mesh(geometry.GenerateMesh(maxh=size, curvaturesafety=self.curvature, grading=0.9))
            mesh.Curve(self.order)
            return mesh
        corners = ring.controls[:, 0]
        sides = np.diff(corners, axis=0, append=corners[:1]).view(complex)[:, 0]
        singular = 180 - np.angle(sides / np.roll(sides, 1), deg=True) > self.graded_above
        geometry = geom2d.SplineGeometry()
        for (x, y), graded in zip(corners, singular, strict=True):
            geometry.AppendPoint(x, y, hpref=int(graded))
        for start in range(len(corners)):
            geometry.Append(["line", start, (start + 1) % len(corners)], bc="wall")
        mesh = ng.Mesh(geometry.GenerateMesh(maxh=size))
        if self.levels and singular.any():
            mesh.RefineHP(self.levels, factor=0.2)
        return mesh
