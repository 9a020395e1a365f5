"""Two reasons to search again after a fit seems to have converged."""

import numpy as np

from drumhead.geometry.curve import Floats
from drumhead.inference.gauss_newton import gauss_newton
from drumhead.inference.objective import Point


def better_scale(point: Point) -> Floats | None:
    """Starting sizes that are off by many powers of ten hide unknowns from the steps, but not from this test.

    If moving one unknown alone should lower the loss, that move tells its size.
    """
    unknowns, matrix = point.objective.unknowns, point.penalized_jacobian
    slopes = np.where(point.held, 0, point.penalized_residuals @ matrix)
    moves = slopes / (unknowns.largest((matrix**2).sum(axis=0)) + 1e-300)
    moves[moves * slopes / 2 <= min(point.variance, point.loss / 4)] = 0
    if not moves.any():
        return None
    sizes = unknowns.largest(np.maximum(abs(point.vector), abs(moves)))
    sizes = np.where(sizes > 0, sizes, unknowns.scale)
    return sizes if abs(np.log10(sizes / unknowns.scale)).max() > 3 else None


def twin(first: Point, best: Point, iterations: int) -> str | None:
    """Moves that had no effect at the start betray a symmetry: search again with them reversed.

    They are combinations of unknowns in general: exchanging x and y on a square reverses a difference.
    """
    unknowns = best.objective.unknowns
    _, before, directions = np.linalg.svd(first.jacobian * unknowns.scale, full_matrices=False)
    blind = directions[before < 0.02 * np.linalg.norm(best.jacobian * unknowns.scale @ directions.T, axis=0)]
    hidden = blind @ ((best.vector - first.vector) / unknowns.scale) @ blind * unknowns.scale
    start = best.objective.trial(best.vector - 2 * hidden) if len(blind) else None
    if start is None or not np.isfinite(start.jacobian).all():
        return None
    found = [start]

    def keep(point: Point) -> None:
        found[0] = point

    gauss_newton(start, min(iterations, 20), keep)
    apart = np.linalg.norm(best.jacobian @ (found[0].vector - best.vector))
    variance = best.variance + 1e-12 * first.loss  # exact data still carry the solver's error
    if found[0].loss > best.loss + 2 * variance or apart**2 <= 25 * variance:
        return None
    index = int(np.argmax(abs(found[0].vector - best.vector) / unknowns.scale))
    return (
        f"The data do not determine the answer: another one, with {unknowns.label(index)} = "
        f"{found[0].vector[index]:.4g}, fits as well. Add a measurement that tells mirror images apart."
    )
