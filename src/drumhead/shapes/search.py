"""The course of a search, from its starts to a solved outline, for both `optimize` and `hear`."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from numbers import Integral

import numpy as np

from drumhead.fem import SolveError, solve
from drumhead.fem.solver import check_request
from drumhead.fem.threads import one_thread
from drumhead.geometry import Domain
from drumhead.geometry.alignment import alignment
from drumhead.geometry.curve import Floats
from drumhead.shapes.descent import Descent
from drumhead.shapes.families import Design
from drumhead.shapes.objective import MAX_K
from drumhead.shapes.result import Optimum
from drumhead.shapes.stages import EXPLORE, FINISH, REFINE, Contest, survivors
from drumhead.shapes.starts import designs_near, random_designs, side_by_side, traced

MAX_STARTS, MAX_VERTICES = 10_000, 100
STARTS_NEAR = 4  # if the caller gives a start
_WORTH = 2e-3  # the least relative gain for which a second part is added
_BLOCKED = "the outline is as thin or as long as it may get; the objective may have no optimum"
_FLAT = "the objective is constant near this shape, so it shows no way to a better one"
_UNFINISHED = "the search was still improving when it stopped; go on with this shape as the start"


@dataclass(frozen=True)
class Search:
    contest: Contest
    start: Domain | None
    starts: int
    seed: int
    tol: float
    connected: bool
    rounds: int = 1  # how often new starts are drawn, at most, until one meets the objective's goal
    notices: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        limits = {
            "k": (self.contest.objective.k, 1, MAX_K),
            "vertices": (3 if self.contest.vertices is None else self.contest.vertices, 3, MAX_VERTICES),
            "starts": (self.starts, 1, MAX_STARTS),
            "seed": (self.seed, 0, 2**63),
        }
        for name, (value, low, high) in limits.items():
            if not (isinstance(value, Integral) and low <= value <= high):
                raise ValueError(f"{name} must be a whole number from {low} to {high}, not {value!r}")
        check_request(self.contest.objective.k, self.tol)
        if self.connected and self.start and self.start.parts > 1:
            raise ValueError(f"a connected shape cannot grow from a start of {self.start.parts} parts")

    def run(self, stretch: Callable[[Floats], float] = lambda _: 1.0) -> Optimum:
        """`stretch` gives a last factor on the result's lengths, from its eigenvalues."""
        contest, objective, notices = self.contest, self.contest.objective, self.notices
        with one_thread():
            best = self._best()
        domain, values = best.design.domain, best.eigenvalues[: objective.k]
        if not contest.satisfied([best]) and (best.blocked or not best.finished):
            notices.append(_BLOCKED if best.blocked else _UNFINISHED)
        elif not contest.satisfied([best]) and not objective.sensitivity(best.eigenvalues):
            notices.append(_FLAT)
        if self.start and not contest.vertices and (own := self._if_better(self.start, best)) is not None:
            domain, values, notices = self.start, own, ["no outline was found that beats the start itself"]
        if domain.parts > 1:
            notices.append(f"the shape has {domain.parts} separate parts")
        spectrum = solve(self._placed(domain, stretch(values)), objective.k, tol=self.tol)
        contest.evaluations += 1
        contest.record("confirm", "fem", objective(spectrum.values))
        return Optimum(spectrum, contest.history[-1].value, tuple(contest.history), tuple(notices))

    def _best(self) -> Descent:
        contest, rng, found = self.contest, np.random.default_rng(self.seed), list[Descent]()
        if self.start:  # at once in detail, so that a start that is nearly right keeps its features
            found = contest.run(REFINE, [traced(contest.family(REFINE), self.start, self.notices)])
        for _ in range(self.rounds):
            if contest.satisfied(found):
                break
            if self.start:
                designs = designs_near(traced(contest.family(EXPLORE), self.start, []), self.starts, rng)
            else:
                designs = random_designs(contest.family(EXPLORE), self.starts, rng)
            found += contest.run(REFINE, [each.design for each in contest.run(EXPLORE, designs)])
        found = survivors(REFINE, found)
        if found and not (self.start or self.connected or contest.vertices or contest.satisfied(found)):
            found += self._union(found[0])
        finish = replace(FINISH, tol=min(FINISH.tol, 10 * self.tol), negligible=min(0.3 * self.tol, 1e-5))
        if not (found := contest.run(finish, [each.design for each in found])):
            raise ValueError("the objective is not a finite number on any shape that was tried")
        return found[0]

    def _union(self, leader: Descent) -> list[Descent]:
        """The best union of a disc with a disc or with the leader, if it has a chance against the leader."""
        contest, objective, family = self.contest, self.contest.objective, self.contest.family(REFINE)
        disc, best = contest.respond(
            REFINE, [Design.of_radii(family, np.ones(len(family.angles))), leader.design]
        )
        designs = [
            side_by_side(first, disc, objective, contest.size) for first in (disc, best) if first and disc
        ]
        for union in contest.run(replace(REFINE, name="split"), designs):
            if union.value < leader.within(REFINE.lag):
                # A part that adds nothing, as a silent one adds nothing to a ratio, must not be kept.
                alone = contest.respond(REFINE, [union.design.part(0), union.design.part(1)])
                if all(part and objective(part.values) > union.within(_WORTH) for part in alone):
                    return [union]
        return []

    def _if_better(self, start: Domain, best: Descent) -> Floats | None:
        """The start's eigenvalues, if they beat the best. A rough solve spares most starts the fine one."""
        objective, size = self.contest.objective, self.contest.size
        for tol, limit in ((EXPLORE.tol, best.within(EXPLORE.tol)), (self.tol, best.value)):
            try:
                values = solve(start, objective.k, tol=tol).values / size.stretch(start) ** 2
            except SolveError:
                return None
            if objective(values) >= limit:
                return None
        return values

    def _placed(self, domain: Domain, factor: float) -> Domain:
        """At `factor` times its size: where the start is and in its units, or else upright at the origin."""
        if self.start is None and domain.parts == 1:
            domain = alignment(domain).apply(domain)
        stretch = factor * self.contest.size.stretch(domain)
        center = np.array(self.start.geometry.centroid.coords[0]) if self.start else np.zeros(2)
        shift = center - stretch * np.array(domain.geometry.centroid.coords[0])
        rings = [ring.transformed(stretch * np.eye(2), shift) for ring in domain.rings]
        return (
            Domain(rings, units=self.start.units, y_down=self.start.y_down) if self.start else Domain(rings)
        )
