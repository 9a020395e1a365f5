"""High-order adaptive finite elements for the eigenpairs of planar domains."""

from drumhead.fem.batch import solve_many
from drumhead.fem.errors import SolveError
from drumhead.fem.mesh import Mesh
from drumhead.fem.solver import solve, solve_uniform, triangulate

__all__ = ["Mesh", "SolveError", "solve", "solve_many", "solve_uniform", "triangulate"]
