"""A block Krylov basis that is orthonormal in the mass, and the operator's matrix in it."""

import numpy as np
from scipy.linalg import lapack

from drumhead.fem.pencil import Pencil
from drumhead.geometry.curve import Floats


class Krylov:
    """What (K - shift M)^-1 M spans from the columns of `start`, clear of the `locked` vectors."""

    def __init__(self, pencil: Pencil, shift: float, start: Floats, locked: Floats, *, capacity: int) -> None:
        size, self.width = start.shape
        self.shift, self.used, self._first = shift, 0, locked.shape[1]
        self._times_mass, self._inverse = pencil.times_mass, pencil.inverse(shift)
        capacity = min(capacity, size - self._first - self.width) // self.width * self.width
        self.projection = np.zeros((capacity + self.width, capacity))  # filled for the first `used` vectors
        self._basis = np.empty((self._first + capacity + self.width, size))  # one vector a row
        self._basis[: self._first] = locked.T
        block = self._inverse(self._times_mass(start))
        self._loads = [self._append(block, self._first)[1]]  # the mass times the last two blocks

    @property
    def full(self) -> bool:
        return self.used == self.projection.shape[1]

    def grow(self) -> None:
        block = self._inverse(self._loads[-1])
        self.used += self.width
        column = self.projection[: self.used + self.width, self.used - self.width : self.used]
        recent = slice(self.used - len(self._loads) * self.width, self.used)
        column[recent] = np.concatenate([loads.T @ block for loads in self._loads])
        block -= self._basis[self._first :][recent].T @ column[recent]
        coordinates, loads = self._append(block, self._first + self.used)
        column += coordinates[self._first :]
        self._loads = [self._loads[-1], loads]

    def combine(self, coordinates: Floats) -> Floats:
        """The locked vectors, then the vectors that have these coordinates, as columns."""
        vectors = self._basis[self._first :][: len(coordinates)].T @ coordinates
        return np.hstack([self._basis[: self._first].T, vectors]) if self._first else vectors

    def _append(self, block: Floats, row: int) -> tuple[Floats, Floats]:
        """Store the block, made orthonormal to all before `row`; return its coordinates and new loads."""
        width = block.shape[1]
        coordinates = np.zeros((row + width, width))
        for _ in range(3):
            # After the three-term recurrence only rounding is left to remove, so one pass nearly always does.
            loads = self._times_mass(block)
            overlap = self._basis[:row] @ loads
            block -= self._basis[:row].T @ overlap
            coordinates[:row] += overlap
            factor, failed = lapack.dpotrf(block.T @ loads)
            pivots = factor.diagonal()
            if np.abs(overlap).max(initial=0) < 1e-11 * pivots.min():
                break
        if width > 1 and (failed or pivots.min() < 1e-3 * pivots.max()):
            # The Gram matrix of nearly dependent columns has lost its digits: take them one at a time.
            for index in range(width):
                own, loads[:, [index]] = self._append(block[:, [index]], row + index)
                coordinates[: len(own), index] += own[:, 0]
            return coordinates, loads
        mixing = lapack.dtrtri(factor)[0]
        np.matmul(mixing.T, block.T, out=self._basis[row : row + width])
        coordinates[row:] = factor
        return coordinates, loads @ mixing
