"""The shape of a given size that minimises a function of its eigenvalues."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from numbers import Integral

import numpy as np
from threadpoolctl import threadpool_limits

from drumhead.fem import solve
from drumhead.fem.solver import check_request
from drumhead.geometry import Domain, Shape
from drumhead.geometry.alignment import alignment
from drumhead.geometry.curve import Floats
from drumhead.shapes.descent import Descent
from drumhead.shapes.expression import Expression, parse
from drumhead.shapes.families import Design
from drumhead.shapes.objective import MAX_K, Objective
from drumhead.shapes.result import Optimum
from drumhead.shapes.search import EXPLORE, FINISH, REFINE, Search
from drumhead.shapes.size import Size
from drumhead.shapes.starts import designs_near, random_designs, side_by_side, traced

MAX_STARTS, MAX_VERTICES = 10_000, 100
_MARGIN = 1e-3  # relative; refined values that differ by less may yet change places


def optimize(
    objective: Callable[[Floats], float] | str,
    k: int | None = None,
    *,
    maximize: bool = False,
    area: float | None = None,
    perimeter: float | None = None,
    vertices: int | None = None,
    connected: bool = False,
    start: Shape | None = None,
    starts: int | None = None,
    seed: int = 0,
    tol: float = 1e-6,
    progress: bool = False,
) -> Optimum:
    """Minimise a function of the first k Dirichlet eigenvalues over shapes of fixed area or perimeter.

    `objective` takes the ascending values as an array, or is a formula such as "lambda2 / lambda1", which
    needs no k. The area is 1, or that of `start`, unless `area` or `perimeter` is given.

    Outlines are smooth, and may have two parts unless `connected`; with `vertices` they are polygons. The
    search descends from 48 random `starts`, or from `start` and three shaken copies of it, so what it finds
    is the best of several local optima. The result comes from `solve` at `tol`.
    """
    if isinstance(objective, str):
        objective = parse(objective)
        if k is not None and k < objective.k:
            raise ValueError(f"the objective names lambda{objective.k}, so k cannot be {k}")
        k = k or objective.k
    if not callable(objective) or k is None:
        raise ValueError("give a function and how many values it takes, as in optimize(lambda v: v[4], k=5)")
    if area is not None and perimeter is not None:
        raise ValueError("fix either the area or the perimeter, not both")
    start = None if start is None else Domain.of(start)
    if perimeter is not None:
        size = Size("perimeter", perimeter)
    else:
        size = Size("area", area if area is not None else start.area if start else 1.0)
    request = Request(start, starts, seed, tol, connected)
    signed = Objective(objective, k, -1.0 if maximize else 1.0, broadcasts=isinstance(objective, Expression))
    search = Search(signed, size, vertices, progress)
    return request.fulfil(search, usual_starts=48)


@dataclass(frozen=True)
class Request:
    """The options that `optimize` and `hear` share, and the order of a search's stages."""

    start: Domain | None
    starts: int | None
    seed: int
    tol: float
    connected: bool

    def fulfil(
        self,
        search: Search,
        *,
        usual_starts: int,
        rounds: int = 1,
        stretch: Callable[[Floats], float] = lambda _: 1.0,
    ) -> Optimum:
        """Draws new starts for up to `rounds` times, until one meets the goal.

        `stretch` gives a last factor on the result's lengths, from its eigenvalues.
        """
        self._check(search)
        objective, notices = search.objective, list[str]()
        # The matrices are too small to gain from threads, and one thread gives the same path on every run.
        with threadpool_limits(1, "blas"):
            best = self._best(search, usual_starts, rounds, notices)
        assert best.best
        domain, values = self._placed(best.design.domain, search.size), best.best.values
        if best.blocked and not search.satisfied(best):
            notices.append(
                "the outline is as thin or as long as it may get; the objective may have no optimum"
            )
        elif not (best.finished or search.satisfied(best)):
            notices.append(
                "the search was still improving when it stopped; go on with this shape as the start"
            )
        if self.start and not search.vertices:
            own = self._placed(self.start, search.size)
            if objective(own_values := solve(own, objective.k, tol=self.tol).values) < best.value:
                domain, values, notices = (
                    own,
                    own_values,
                    ["no outline was found that beats the start itself"],
                )
        domain = self._placed(domain, Size("area", domain.area * stretch(values[: objective.k]) ** 2))
        if domain.parts > 1:
            notices.append(f"the shape has {domain.parts} separate parts")
        spectrum = solve(domain, objective.k, tol=self.tol)
        search.evaluations += 1
        search.record("confirm", objective.sign * objective(spectrum.values))
        return Optimum(spectrum, search.history[-1].value, tuple(search.history), tuple(notices))

    def _check(self, search: Search) -> None:
        limits = {
            "k": (search.objective.k, 1, MAX_K),
            "vertices": (search.vertices, 3, MAX_VERTICES),
            "starts": (self.starts, 1, MAX_STARTS),
            "seed": (self.seed, 0, 2**63),
        }
        for name, (value, low, high) in limits.items():
            if value is not None and not (isinstance(value, Integral) and low <= int(value) <= high):
                raise ValueError(f"{name} must be a whole number from {low} to {high}, not {value!r}")
        check_request(search.objective.k, self.tol)

    def _best(self, search: Search, usual_starts: int, rounds: int, notices: list[str]) -> Descent:
        rng, found = np.random.default_rng(self.seed), list[Descent]()
        if self.start:  # at once in detail, so that a start that is nearly right keeps its features
            found = search.run(REFINE, search.descents([traced(search.family(REFINE), self.start, notices)]))
        for _ in range(rounds):
            if any(map(search.satisfied, found)):
                break
            if self.start:
                designs = designs_near(traced(search.family(EXPLORE), self.start, []), self.starts or 4, rng)
            else:
                designs = random_designs(search.family(EXPLORE), self.starts or usual_starts, rng)
            found += search.run(REFINE, search.run(EXPLORE, search.descents(designs)))
        found = sorted(found, key=lambda each: each.value)[: REFINE.survivors]
        may_split = not (self.start or self.connected or search.vertices or any(map(search.satisfied, found)))
        found += _unions(search, found[0]) if found and may_split else []
        finish = replace(FINISH, tol=min(FINISH.tol, 10 * self.tol), negligible=min(0.3 * self.tol, 1e-5))
        if not (found := search.run(finish, found)):
            raise ValueError("the objective is not a finite number on any shape that was tried")
        return found[0]

    def _placed(self, domain: Domain, size: Size) -> Domain:
        """At its size: where the start is and in its units, or else upright about the origin."""
        if self.start is None and domain.parts == 1:
            domain = alignment(domain).apply(domain)
        stretch = size.stretch(domain)
        center = np.array(self.start.geometry.centroid.coords[0]) if self.start else np.zeros(2)
        shift = center - stretch * np.array(domain.geometry.centroid.coords[0])
        rings = [ring.transformed(stretch * np.eye(2), shift) for ring in domain.rings]
        return (
            Domain(rings, units=self.start.units, y_down=self.start.y_down) if self.start else Domain(rings)
        )


def _unions(search: Search, leader: Descent) -> list[Descent]:
    """The best union of a disc with a disc or with the leader, if it has a chance against the leader."""
    family, objective = search.family(REFINE), search.objective
    [disc] = search.respond([Design.of_radii(family, np.ones(len(family.angles)))], REFINE)
    assert disc and leader.best
    margin = _MARGIN * objective.sensitivity(leader.best.values)
    designs = [side_by_side(first, disc, objective, search.size) for first in (disc, leader.best)]
    for union in search.run(replace(REFINE, name="split"), search.descents(designs)):
        if union.value < leader.value + margin:
            # A part that adds nothing, as a silent one adds nothing to a ratio, must not be in the result.
            alone = search.respond([union.design.part(0), union.design.part(1)], REFINE)
            if all(part and union.value < objective(part.values) - margin for part in alone):
                return [union]
    return []
