"""Successive halving: many descents at low accuracy, then ever fewer of the best at ever higher."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import zip_longest
from time import perf_counter

import numpy as np
from tqdm import tqdm

from drumhead.shapes.descent import Descent
from drumhead.shapes.families import Design, Family, fourier_family, polygon_family
from drumhead.shapes.objective import Objective
from drumhead.shapes.prediction import predicted_responses
from drumhead.shapes.response import Response, solved_response
from drumhead.shapes.result import Milestone
from drumhead.shapes.size import Size
from drumhead.surrogate.projection import MODES

_SPARES = 2  # eigenvalues past the objective's last, which may come down to meet it
_ALIKE = 5e-3  # descents whose spectra differ by less have found the same shape


@dataclass(frozen=True)
class Stage:
    name: str
    harmonics: int
    segments: int  # a multiple of 12, so that outlines can keep two-, three- and four-fold symmetry
    tol: float  # of finite elements
    negligible: float  # the relative gain at which a descent stops
    steps: int  # at most
    survivors: int = 1  # at most
    lag: float = 0.0  # how far behind the best a survivor may be: more than the later stages gain
    predicted: bool = False  # whether the surrogate is accurate enough
    rough: bool = False  # whether it still is on a coarse lattice


EXPLORE = Stage(
    "explore", 7, 12, 1e-2, negligible=3e-4, steps=16, survivors=6, lag=0.02, predicted=True, rough=True
)
REFINE = Stage("refine", 14, 24, 1e-3, negligible=1e-4, steps=20, survivors=2, lag=0.004, predicted=True)
FINISH = Stage("finish", 32, 48, 1e-5, negligible=3e-7, steps=60)


@dataclass
class Contest:
    """Runs stages on one problem, and keeps their history."""

    objective: Objective
    size: Size
    vertices: int | None
    surrogate: bool
    progress: bool
    history: list[Milestone] = field(default_factory=list)
    evaluations: int = 0
    began: float = field(default_factory=perf_counter)

    def family(self, stage: Stage) -> Family:
        if self.vertices:
            return polygon_family(self.vertices)
        detail = int(np.ceil(np.sqrt(self.objective.k / 20)))  # follows the wavenumber of the last mode
        return fourier_family(detail * stage.harmonics, detail * stage.segments)

    def run(self, stage: Stage, designs: Iterable[Design]) -> list[Descent]:
        """Descend from all the designs in step, and return the survivors, best first."""
        family, method = self.family(stage), "surrogate" if self._predicts(stage) else "fem"
        descents = [Descent(design.within(family), self.objective, stage.negligible) for design in designs]
        hidden = None if self.progress else True  # None: unless there is a terminal
        with tqdm(desc=stage.name, unit=" shapes", leave=False, disable=hidden) as bar:
            for _ in range(stage.steps):
                proposals = {each: design for each in descents if (design := each.propose())}
                if not proposals or self.satisfied(each for each in descents if each.finished):
                    break
                responses = self.respond(stage, list(proposals.values()))
                for descent, response in zip(proposals, responses, strict=True):
                    descent.observe(response)
                self.record(stage.name, method, min(each.value for each in descents))
                bar.set_postfix_str(f"best {self.history[-1].value:.7g}", refresh=False)
                bar.update(len(proposals))
        if (kept := survivors(stage, descents)) and self.progress:
            *_, count, seconds, value = self.history[-1]
            line = f"{stage.name}: best {value:.7g} by {method}, after {count} shapes and {seconds:.1f} s"
            print(line, file=sys.stderr)
        return kept

    def respond(self, stage: Stage, designs: list[Design]) -> list[Response | None]:
        self.evaluations += len(designs)
        count = self.objective.k + _SPARES
        # Meeting a goal takes lobed shapes, which the coarse lattice would leave to finite elements.
        rough = stage.rough and self.objective.goal == -np.inf
        guesses = predicted_responses(designs, count, self.size, rough=rough) if self._predicts(stage) else []
        return [
            guess or solved_response(design, count, self.size, stage.tol)
            for design, guess in zip_longest(designs, guesses)
        ]

    def satisfied(self, descents: Iterable[Descent]) -> bool:
        return any(each.value <= self.objective.goal for each in descents)

    def record(self, stage: str, method: str, value: float) -> None:
        seconds = perf_counter() - self.began
        self.history.append(Milestone(stage, method, self.evaluations, seconds, self.objective.sign * value))

    def _predicts(self, stage: Stage) -> bool:
        """Not for polygons, whose fluxes at corners the surrogate cannot give."""
        suited = not self.vertices and self.objective.k + _SPARES <= MODES
        return self.surrogate and stage.predicted and suited


def survivors(stage: Stage, descents: Iterable[Descent]) -> list[Descent]:
    """Those near the best, best first, and only one of each shape."""
    ranked = sorted((each for each in descents if each.value < np.inf), key=lambda each: each.value)
    kept, limit = ranked[:1], ranked[0].within(stage.lag) if ranked else np.inf
    for descent in ranked[1:]:
        ratios = (descent.eigenvalues / other.eigenvalues for other in kept)
        if descent.value <= limit and all(np.abs(each[:-_SPARES] - 1).max() > _ALIKE for each in ratios):
            kept.append(descent)
    return kept[: stage.survivors]
