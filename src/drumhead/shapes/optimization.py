"""The shape of a given size that minimises a function of its eigenvalues."""

from collections.abc import Callable

from drumhead.geometry import Domain, Shape
from drumhead.geometry.curve import Floats
from drumhead.shapes.expression import Expression, parse
from drumhead.shapes.objective import Objective
from drumhead.shapes.result import Optimum
from drumhead.shapes.search import STARTS_NEAR, Search
from drumhead.shapes.size import Size
from drumhead.shapes.stages import Contest

STARTS = 64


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
    surrogate: bool = True,
    progress: bool = False,
) -> Optimum:
    """Minimise a function of the first k Dirichlet eigenvalues over shapes of fixed area or perimeter.

    `objective` takes the ascending values as an array, or is a formula such as "lambda2 / lambda1", which
    needs no k. The area is 1, or that of `start`, unless `area` or `perimeter` is given.

    Outlines are smooth, and may have two parts unless `connected`; with `vertices` they are polygons. The
    search descends from 64 random `starts`, or from `start` and shapes near it, so what it finds is the best
    of several local optima. The `surrogate` explores where it can, which is faster, but the result always
    comes from `solve` at `tol`.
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
    size = Size.chosen(area, start) if perimeter is None else Size("perimeter", perimeter)
    signed = Objective(objective, k, -1.0 if maximize else 1.0, broadcasts=isinstance(objective, Expression))
    starts = (STARTS_NEAR if start else STARTS) if starts is None else starts
    return Search(
        Contest(signed, size, vertices, surrogate, progress), start, starts, seed, tol, connected
    ).run()
