"""Eigenpairs of a planar domain by finite elements."""

from dataclasses import replace
from numbers import Integral, Real

import numpy as np

from drumhead.fem import corners
from drumhead.fem.adaptive import solve_adaptively
from drumhead.fem.coefficients import Coefficient, Coefficients
from drumhead.fem.conditions import Boundary
from drumhead.fem.errors import MAX_COUNT, TOLERANCES, check_size
from drumhead.fem.mesh import Mesh
from drumhead.fem.meshing import fill
from drumhead.fem.outline import Outline
from drumhead.fem.plan import MAX_ORDER, Plan
from drumhead.fem.problem import Problem
from drumhead.fem.threads import one_thread
from drumhead.geometry import Domain, Shape
from drumhead.spectrum import Spectrum


def solve(
    domain: Shape,
    k: int = 10,
    *,
    tol: float = 1e-4,
    boundary: Boundary = "dirichlet",
    a: Coefficient = 1.0,
    V: Coefficient = 0.0,
    rho: Coefficient = 1.0,
) -> Spectrum:
    """The lowest k eigenpairs of -div(a grad u) + V u = lambda rho u, each value to a relative `tol`.

    `boundary` is "dirichlet", "neumann", or a function of arrays (x, y) that is true on the Dirichlet part.
    `a`, `V` and `rho` are numbers or functions of arrays (x, y). The mesh and the order of its elements adapt
    until the estimated errors meet `tol`; if they cannot, `SolveError` says why.
    """
    check_request(k, tol)
    domain = Domain.of(domain)
    with one_thread():
        solution = solve_adaptively(Problem.pose(domain, boundary, Coefficients(a, V, rho)), k, tol)
    return Spectrum(domain, solution.values, solution.errors, "fem", solution.modes)


def solve_uniform(domain: Shape, k: int = 10, *, order: int = 1, size: float = 0.01) -> Spectrum:
    """Dirichlet eigenpairs on one mesh with sides of about `size`, with errors estimated but not controlled.

    The defaults are the paper's method. `solve` is both faster and more accurate.
    """
    check_request(k)
    if order not in range(1, MAX_ORDER + 1):
        raise ValueError(f"order must be a whole number from 1 to {MAX_ORDER}, not {order!r}")
    domain = Domain.of(domain)
    with one_thread():
        problem = Problem.pose(domain, "dirichlet", Coefficients())
        mesh = _uniform_mesh(problem.outline, size)
        plan = Plan(mesh, size, order, np.zeros(len(mesh.points), dtype=np.intp), corners.exponents(mesh))
        solution = problem.solve_on(plan, k, 1e-7)
    return Spectrum(domain, solution.values, solution.errors, "fem", solution.modes)


def triangulate(domain: Shape, *, size: float) -> Mesh:
    """A mesh with sides of about `size`, in the caller's coordinates."""
    domain = Domain.of(domain)
    mesh = _uniform_mesh(Outline.of(domain).normalized(domain.area), size)
    outline = replace(mesh.outline, curve=domain.boundary, origin=np.zeros(2), scale=1.0)
    return replace(mesh, points=mesh.outline.to_caller(mesh.points), outline=outline)


def check_request(k: int, tol: float = TOLERANCES[1]) -> None:
    if isinstance(k, bool) or not isinstance(k, Integral) or not 1 <= k <= MAX_COUNT:
        raise ValueError(f"k must be a whole number from 1 to {MAX_COUNT}, not {k!r}")
    if not isinstance(tol, Real) or not TOLERANCES[0] <= tol <= TOLERANCES[1]:
        raise ValueError(f"tol must lie between {TOLERANCES[0]:g} and {TOLERANCES[1]:g}, not {tol!r}")


def _uniform_mesh(outline: Outline, size: float) -> Mesh:
    if not 0 < size < np.inf:
        raise ValueError(f"size must be a positive length, not {size!r}")
    size /= outline.scale
    check_size(1.2 / size**2, 1)
    # Refinement leaves the mean area at about two thirds of the bound.
    return fill(outline.resolved(size), 1.24 * size)
