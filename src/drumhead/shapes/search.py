"""Many descents at low accuracy, then ever fewer of the best at ever higher."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from time import perf_counter

import numpy as np
from tqdm import tqdm

from drumhead.shapes.descent import Descent
from drumhead.shapes.families import Design, Family, fourier_family, polygon_family
from drumhead.shapes.objective import Objective
from drumhead.shapes.response import Response, solved_response
from drumhead.shapes.result import Milestone
from drumhead.shapes.size import Size

_SPARES = 2  # eigenvalues past the objective's last, which may come down to meet it
_ALIKE = 5e-3  # descents whose spectra differ by less have found the same shape


@dataclass(frozen=True)
class Stage:
    name: str
    harmonics: int
    segments: int  # a multiple of 12, so that outlines can keep two-, three- and four-fold symmetry
    tol: float
    negligible: float  # the relative gain at which a descent stops
    steps: int  # at most
    survivors: int


EXPLORE = Stage("explore", 7, 12, tol=1e-2, negligible=3e-4, steps=16, survivors=6)
REFINE = Stage("refine", 14, 24, tol=1e-3, negligible=3e-5, steps=20, survivors=2)
FINISH = Stage("finish", 32, 48, tol=1e-5, negligible=3e-7, steps=60, survivors=1)


@dataclass
class Search:
    objective: Objective
    size: Size
    vertices: int | None
    progress: bool
    history: list[Milestone] = field(default_factory=list)
    evaluations: int = 0
    began: float = field(default_factory=perf_counter)

    def family(self, stage: Stage) -> Family:
        if self.vertices:
            return polygon_family(self.vertices)
        detail = int(np.ceil(np.sqrt(self.objective.k / 20)))  # follows the wavenumber of the last mode
        return fourier_family(detail * stage.harmonics, detail * stage.segments)

    def descents(self, designs: Iterable[Design]) -> list[Descent]:
        return [Descent(design, self.objective) for design in designs]

    def respond(self, designs: list[Design], stage: Stage) -> list[Response | None]:
        self.evaluations += len(designs)
        return [solved_response(each, self.objective.k + _SPARES, self.size, stage.tol) for each in designs]

    def run(self, stage: Stage, descents: list[Descent]) -> list[Descent]:
        """Advance all in step, and return the best that differ from each other, best first."""
        for descent in descents:
            descent.restart(self.family(stage), stage.negligible)
        with tqdm(
            desc=stage.name, unit=" shapes", leave=False, disable=None if self.progress else True
        ) as bar:
            for _ in range(stage.steps):
                proposals = {each: design for each in descents if (design := each.propose())}
                if not proposals or any(each.finished and self.satisfied(each) for each in descents):
                    break
                responses = self.respond(list(proposals.values()), stage)
                for descent, response in zip(proposals, responses, strict=True):
                    descent.observe(response)
                self.record(stage.name, self.objective.sign * min(each.value for each in descents))
                bar.set_postfix_str(f"best {self.history[-1].value:.7g}", refresh=False)
                bar.update(len(proposals))
        survivors = _distinct(descents)[: stage.survivors]
        if self.progress and survivors:
            _, method, evaluations, seconds, value = self.history[-1]
            print(
                f"{stage.name}: best {value:.7g} by {method}, after {evaluations} shapes and {seconds:.1f} s",
                file=sys.stderr,
            )
        return survivors

    def satisfied(self, descent: Descent) -> bool:
        return descent.value <= self.objective.goal

    def record(self, stage: str, value: float, method: str = "fem") -> None:
        self.history.append(Milestone(stage, method, self.evaluations, perf_counter() - self.began, value))


def _distinct(descents: list[Descent]) -> list[Descent]:
    kept: list[Descent] = []
    spectra: list[np.ndarray] = []
    for descent in sorted(descents, key=lambda each: each.value):
        if descent.best:
            spectrum = np.log(descent.best.values[:-_SPARES])
            if all(np.abs(spectrum - other).max() > _ALIKE for other in spectra):
                kept.append(descent)
                spectra.append(spectrum)
    return kept
