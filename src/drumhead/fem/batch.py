"""Many solves at once, on all cores."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from time import perf_counter
from typing import Any, TypeVar

from drumhead.fem.solver import check_request, solve
from drumhead.geometry import Shape
from drumhead.spectrum import Spectrum

Item = TypeVar("Item")
Result = TypeVar("Result")

_WORKER_START = 0.5  # seconds


def solve_many(
    domains: Iterable[Shape], k: int = 10, *, workers: int | None = None, **options: Any
) -> list[Spectrum]:
    """`solve` for each domain, with the same options and the same digits; `workers` defaults to all cores."""
    check_request(k, options.get("tol", 1e-4))
    if not isinstance(domains, Iterable):
        raise ValueError(f"solve_many takes a list of shapes, not one {type(domains).__name__}; use solve")
    numbered = partial(_solve_numbered, k=k, **options)
    return list(parallel_map(numbered, list(enumerate(domains)), workers=workers))


def parallel_map(
    function: Callable[[Item], Result], items: list[Item], *, workers: int | None = None
) -> Iterator[Result]:
    """The results in order, as they come. Workers start only if enough is left to repay them."""
    if workers is not None and workers < 1:
        raise ValueError(f"workers must be at least 1, not {workers}")
    remaining, began = iter(items), perf_counter()
    for done, item in enumerate(remaining, start=1):
        yield function(item)
        left = len(items) - done
        if workers != 1 and left > 1 and (perf_counter() - began) * min(left / done, 10) > 2 * _WORKER_START:
            from joblib import Parallel, delayed

            yield from Parallel(n_jobs=workers or -1, return_as="generator")(
                map(delayed(function), remaining)
            )


def _solve_numbered(numbered: tuple[int, Shape], **options: Any) -> Spectrum:
    index, domain = numbered
    try:
        return solve(domain, **options)
    except ValueError as error:
        error.args = (f"domain {index}: {error}",)
        raise
