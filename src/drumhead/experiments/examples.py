"""A few of a run's predictions, kept so that figures need neither the network nor the data."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from drumhead.experiments.atomic import replacing

SHOWN = 8  # held-out domains of each kind of example


@dataclass(frozen=True, eq=False)
class Examples:
    """The first held-out domains and, for eigenvalues, also those with the largest errors in the first."""

    index: NDArray  # (n,) ascending
    images: NDArray  # (n, d, d)
    true: NDArray  # (n, k) eigenvalues or (n, k, d, d) eigenfunctions
    predicted: NDArray  # the same; eigenfunctions are masked, and have the sign of the truth
    first: int = 1  # the eigenpair index of the first of the k

    def save(self, path: Path) -> None:
        with replacing(path) as draft:
            np.savez_compressed(draft, **asdict(self))

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as arrays:
            return cls(**arrays)
