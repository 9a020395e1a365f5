"""Shape optimization and recovery: python benchmarks/shape_optimization.py [targets] [surrogate] [hear]"""

import sys
import time

import numpy as np

from drumhead import hear, optimize, solve
from drumhead.experiments.config import compose
from drumhead.geometry.random_domains import random_domain
from drumhead.surrogate.families import family_domain

BEST_KNOWN = dict(enumerate(compose().gallery.best_known, start=1))
CLOSE = 1e-3
SEEDS = (0, 1)
UNSEEN = 777  # no training, calibration or tuning has used this seed
ROUTES = {"fem": False, "surrogate": True}


def timed(function, *arguments, **options):
    start = time.perf_counter()
    return function(*arguments, **options), time.perf_counter() - start


def targets():
    """Default settings against known optima."""
    cases = [(f"lambda{k}", {}, BEST_KNOWN[k]) for k in range(1, 16)]
    cases.append(("lambda2 / lambda1", {"maximize": True}, 2.538734))
    cases.append(("lambda1", {"vertices": 5}, 10.996427084559807 * 1.25 / np.tan(np.pi / 5)))  # R. S. Jones
    print(f"{'objective':38}{'found':>12}{'known':>12}{'excess, %':>11}{'seconds':>9}")
    for formula, options, known in cases:
        best, seconds = timed(optimize, formula, **options)
        name, excess = f"{formula} {options or ''}", 100 * (best.value / known - 1)
        print(f"{name:38}{best.value:12.6f}{known:12.6f}{excess:11.5f}{seconds:9.1f}")


def seconds_to_target(best, known):
    """Until finite elements first show a value within 0.1%. The surrogate's own word does not count."""
    hits = (
        step.seconds for step in best.history if step.method == "fem" and step.value <= known * (1 + CLOSE)
    )
    return next(hits, np.inf)


def surrogate():
    """The same search on the same starts, explored each way in turn."""
    print(
        f"mean seconds of {len(SEEDS)} seeds\n k  to the target: fem  surrogate  to the end: fem  surrogate"
    )
    rows = []
    for k in range(5, 16):
        runs = [[optimize(f"lambda{k}", seed=seed, surrogate=on) for on in ROUTES.values()] for seed in SEEDS]
        times = [
            [(seconds_to_target(run, BEST_KNOWN[k]), run.history[-1].seconds) for run in row] for row in runs
        ]
        rows.append(np.mean(times, axis=0).T.ravel())
        print(
            f"{k:2}",
            *(f"{seconds:{width}.2f}" for seconds, width in zip(rows[-1], (19, 10, 16, 10), strict=True)),
        )
    totals = np.sum(rows, axis=0)
    print("all", totals.round(1), f"ratios {totals[0] / totals[1]:.2f} and {totals[2] / totals[3]:.2f}")


def hear_unseen():
    """Ten of the paper's Bezier domains, and ten radii of 15 harmonics."""
    domains = [random_domain(2 * index + 1, seed=UNSEEN) for index in range(10)]
    domains += [family_domain("star", index, seed=UNSEEN) for index in range(10)]
    spectra = [solve(domain, 10, tol=1e-7).values for domain in domains]
    for route, on in ROUTES.items():
        found, seconds = zip(*(timed(hear, values, surrogate=on) for values in spectra), strict=True)
        heard = [solve(each.domain, 10, tol=1e-7).values for each in found]
        misfits = np.abs(np.divide(heard, spectra) - 1).max(axis=1)
        print(
            f"{route}: {np.count_nonzero(misfits <= CLOSE)} of {len(domains)} within 0.1%; misfit median "
            f"{np.median(misfits):.0e}, worst {misfits.max():.0e}; seconds mean {np.mean(seconds):.2f}, "
            f"worst {max(seconds):.1f}"
        )


if __name__ == "__main__":
    parts = {"targets": targets, "surrogate": surrogate, "hear": hear_unseen}
    optimize("lambda1", starts=1)  # loads the weights and fills the tables
    for name in sys.argv[1:] or parts:
        parts[name]()
