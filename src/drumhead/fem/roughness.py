"""What quadrature can miss of a coefficient: jumps, and features narrower than its points are apart."""

import numpy as np

from drumhead.fem import basis
from drumhead.fem.assembly import Sampler, element_matrices, energies
from drumhead.fem.element import Rule
from drumhead.fem.locate import locate
from drumhead.fem.space import Space
from drumhead.geometry.curve import Floats, Mask

_PROBES = 400  # along each side of the bounding box


def quadrature_error(
    space: Space, sample: Sampler, stiffness: Floats, mass: Floats, values: Floats, modes: Floats
) -> tuple[Floats, Floats]:
    """Like `discretization_error`, for the larger difference that two finer rules make in each element.

    Around a singularity such as 1 / r, one finer rule can share the first one's error by luck.
    """

    def defects_against(rule: Rule) -> Floats:
        finer_stiffness, finer_mass = element_matrices(
            space.mesh, rule, sample(space.mesh.positions(rule.points))
        )
        return energies(stiffness - finer_stiffness, modes) - values * energies(mass - finer_mass, modes)

    first, second = map(defects_against, [_rule_to_sides(space), space.element.rule(finer=1)])
    defects = np.where(np.abs(first) > np.abs(second), first, second)
    # Along a jump the defects have either sign, and their sum alone can be small by luck.
    errors = 3 * np.abs(defects.sum(axis=0)) + 4 * np.linalg.norm(defects, axis=0)
    return errors, errors * defects**2 / ((defects**2).sum(axis=0) + 1e-300)


def hiding_places(space: Space, sample: Sampler) -> Mask:
    """Elements in which a fine grid finds a coefficient well outside the range that quadrature saw."""
    mesh = space.mesh
    axes = np.linspace(mesh.points.min(axis=0), mesh.points.max(axis=0), _PROBES, endpoint=False)
    axes += 0.382 * (axes[1] - axes[0])  # off the lines of symmetry, where a potential may be infinite
    grid = np.stack(np.meshgrid(*axes.T), axis=-1).reshape(-1, 2)
    batches = [
        # A probe on a side that follows a jump could belong to either material.
        np.stack([indices, elements])[:, basis.vertex_functions(reference.T).min(axis=0) > 1e-3]
        for indices, elements, reference in locate(mesh, grid)
    ]
    indices, elements = np.concatenate([np.zeros((2, 0), dtype=np.intp), *batches], axis=1)
    probed, seen = sample(grid[indices]), sample(mesh.positions(_rule_to_sides(space).points))
    hiding = np.zeros(len(mesh.triangles), dtype=bool)
    for fine, coarse in zip(probed, seen, strict=True):
        low, high = coarse.min(axis=1), coarse.max(axis=1)
        margin = 0.2 * (high - low) + 1e-10 * np.abs(coarse).max()
        hiding[elements[(fine < (low - margin)[elements]) | (fine > (high + margin)[elements])]] = True
    return hiding


def _rule_to_sides(space: Space) -> Rule:
    return space.element.rule(finer=3, to_sides=True)
