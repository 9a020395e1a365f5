"""What `optimize` and `hear` return."""

import csv
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from drumhead.geometry import Domain
from drumhead.spectrum import Spectrum


class Milestone(NamedTuple):
    """The state of a search after each of its candidates has taken one more step."""

    stage: str
    method: str  # "fem" or "surrogate"
    evaluations: int  # of shapes, so far
    seconds: float
    value: float  # the stage's best, to the stage's accuracy


@dataclass(frozen=True, eq=False, repr=False)
class Optimum:
    spectrum: Spectrum  # from `solve`, on `domain` exactly as it is returned
    value: float  # the objective of those eigenvalues; from `hear`, the largest relative misfit
    history: tuple[Milestone, ...]  # ends with `value`
    notices: tuple[str, ...]

    @property
    def domain(self) -> Domain:
        return self.spectrum.domain

    def write_history(self, path: str | PathLike[str]) -> None:
        with Path(path).open("w", newline="", encoding="utf-8") as stream:
            csv.writer(stream).writerows([Milestone._fields, *self.history])

    def __repr__(self) -> str:
        heading = f"Optimum {self.value:.7g}: {self.domain.summary()}"
        return "\n".join([heading, self.spectrum.table(), *self.notices])
