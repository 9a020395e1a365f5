"""How a solve fails, and the limits past which it refuses to start."""

MAX_COUNT = 500
MAX_UNKNOWNS = 2_000_000
MAX_UNKNOWNS_TIMES_COUNT = 100_000_000  # the Lanczos basis takes about 60 bytes for each
TOLERANCES = (1e-8, 1e-2)


class SolveError(ValueError):
    """The problem is valid, but cannot be solved to the accuracy asked for."""


def check_size(unknowns: float, count: int) -> None:
    limit = min(MAX_UNKNOWNS, MAX_UNKNOWNS_TIMES_COUNT // count)
    if unknowns > limit:
        raise SolveError(
            f"this accuracy needs about {unknowns:,.0f} unknowns, above the limit of {limit:,} for "
            f"k = {count}; raise tol, lower k or simplify the outline"
        )
