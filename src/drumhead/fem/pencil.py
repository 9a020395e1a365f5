"""The discrete eigenproblem K u = lambda M u, kept as element matrices.

Products are batched dense ones, and bubbles are eliminated element by element. At high order that is several
times faster than assembling K and M as sparse matrices.
"""

import numpy as np

from drumhead.fem.skeleton import Operator, skeleton_of
from drumhead.fem.space import Space
from drumhead.geometry.curve import Floats


class Pencil:
    def __init__(self, space: Space, stiffness: Floats, mass: Floats) -> None:
        """Takes what `element_matrices` returns."""
        self.space, own = space, slice(space.element.size)
        free = space.free[:, :, None] & space.free[:, None]
        self.stiffness, self.mass = stiffness[:, own, own] * free, mass[:, own, own] * free
        self._sum, self._skeleton = space.summation(), skeleton_of(space)

    def times_mass(self, vectors: Floats) -> Floats:
        local = self.mass @ vectors.take(self.space.numbers, axis=0)
        return self._sum @ local.reshape(-1, vectors.shape[1])

    def inverse(self, shift: float) -> Operator:
        """(K - shift M)^-1 on (unknowns, columns) loads."""
        _, inner_inverse, extension, blocks = self._condense(shift)
        solve_skeleton = self._skeleton.inverse(blocks)
        count, split = len(blocks), self.space.skeleton
        numbers, gather = self._skeleton.numbers, self.space.summation(skeleton=True)
        spread = np.concatenate([extension.mT, inner_inverse], axis=1)

        def solve(loads: Floats) -> Floats:
            columns = loads.shape[1]
            responses = spread @ loads[split:].reshape(count, -1, columns)
            passed, inner = responses[:, : numbers.shape[1]], responses[:, numbers.shape[1] :]
            result = np.empty(loads.shape)
            result[:split] = solve_skeleton(loads[:split] - gather @ passed.reshape(-1, columns))
            np.subtract(
                inner, extension @ result.take(numbers, axis=0), out=result[split:].reshape(inner.shape)
            )
            return result

        return solve

    def count_below(self, shift: float) -> int:
        """How many eigenvalues lie below the shift, by Sylvester's law of inertia."""
        inner, _, _, blocks = self._condense(shift)
        try:
            np.linalg.cholesky(inner)
            within_elements = 0
        except np.linalg.LinAlgError:
            within_elements = int(np.count_nonzero(np.linalg.eigvalsh(inner) < 0))
        return within_elements + self._skeleton.negative_count(blocks)

    def _condense(self, shift: float) -> tuple[Floats, Floats, Floats, Floats]:
        """The bubbles' block, its inverse, their response to the skeleton, and the Schur complement."""
        shifted = self.stiffness - shift * self.mass if shift else self.stiffness
        split = self.space.element.skeleton
        inner, coupling = shifted[:, split:, split:], shifted[:, split:, :split]
        inner_inverse: np.ndarray = np.linalg.inv(inner)
        extension = inner_inverse @ coupling
        return inner, inner_inverse, extension, shifted[:, :split, :split] - coupling.mT @ extension
