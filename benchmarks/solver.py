"""Time `drumhead.solve` against NGSolve and a plain P1 script, on one core, from outline to eigenvalues.

python benchmarks/solver.py [peers] [l-shape] [scaling]
"""

import itertools
import subprocess
import sys
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from peers import NGSolve, plain_p1
from threadpoolctl import threadpool_limits

import drumhead
from drumhead.geometry.random_domains import random_domain

SEED, COUNT = 700, 30  # the solver's constants were fitted on another seed
L_SHAPE = drumhead.Domain([(0, 0), (0, 1), (-1, 1), (-1, -1), (1, -1), (1, 0)])
# H. Ringer, lappy, by the method of particular solutions
L_VALUES = [9.639723844021946, 15.197251926454308, 19.739208802178716, 29.521481114144848, 31.912635957137752]
L_VALUES += [41.47450989021491, 44.94848778135119, 49.34802200544678, 49.34802200544678, 56.70960988738507]
PLOT = Path(__file__).parents[1] / "docs/images/solver.png"


def ours(domain, k, tol=1e-4):
    return drumhead.solve(domain, k, tol=tol).values


def seconds(function, repeats=3):
    """The best of a few runs, and the result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - start)
    return min(times), result


def measure(method, domains, truth, repeats=3):
    """Milliseconds a domain, and the mean and worst relative errors."""
    runs = [seconds(partial(method, domain, truth.shape[1]), repeats) for domain in domains]
    errors = np.abs(np.array([values for _, values in runs]) / truth - 1)
    return 1e3 * np.mean([elapsed for elapsed, _ in runs]), errors.mean(), errors.max()


def tune(settings, sizes, domains, truth, target):
    """The fastest NGSolve that meets the target, tuned on the very domains that it is then timed on."""
    order, passing = list(range(len(domains))), []
    for setting in settings:
        for size in sizes:
            peer = NGSolve(size=size, **setting)
            miss = next((i for i in order if measure(peer, [domains[i]], truth[[i]], 1)[2] > target), None)
            if miss is None:
                passing.append(peer)
                break
            order.insert(0, order.pop(order.index(miss)))  # hard domains first, so that failures are quick
    return min(passing, key=lambda peer: measure(peer, domains[::3], truth[::3], 2)[0])


def grid(**options):
    return [dict(zip(options, choice, strict=True)) for choice in itertools.product(*options.values())]


def peers():
    figure = Figure(figsize=(9, 3.8), layout="constrained")
    families = {
        "polygons": grid(order=[4, 5, 6, 7], levels=[2, 3], graded_above=[180, 110], tol=[3e-3]),
        "Bezier domains": grid(order=[5, 6, 7, 8], curvature=[0.5, 1, 1.5, 2], tol=[3e-3]),
    }
    for first, (axes, (name, settings)) in enumerate(
        zip(figure.subplots(1, 2, sharey=True), families.items(), strict=True)
    ):
        domains = [random_domain(index, seed=SEED) for index in range(first, 2 * COUNT, 2)]
        truth = np.array([ours(domain, 20, 1e-8) for domain in domains])
        finest = NGSolve(10, 0.2, levels=6, graded_above=90, curvature=3, tol=1e-6)
        agreement = measure(finest, domains[:5], truth[:5], 1)[2]
        print(f"{name}: a very fine NGSolve confirms the truth to {agreement:.0e}")
        tuned = tune(settings, np.geomspace(0.6, 0.13, 15).round(3).tolist(), domains, truth, 1e-4)
        curves = {
            "drumhead": [partial(ours, tol=tol) for tol in (1e-2, 1e-3, 1e-4, 1e-5, 1e-6)],
            "NGSolve": [
                replace(
                    tuned,
                    order=tuned.order + step,
                    levels=max(tuned.levels + step, 0),
                    tol=tuned.tol / 3**step,
                )
                for step in (-2, -1, 0, 1, 2)
            ],
            "P1 script": [partial(plain_p1, size=size) for size in (0.04, 0.02, 0.01)],
        }
        points = {
            label: np.array([measure(method, domains, truth) for method in methods])
            for label, methods in curves.items()
        }
        for label, rows in points.items():
            axes.loglog(rows[:, 0], rows[:, 2], "o-", label=label)
            milliseconds, mean, worst = rows[2]
            ratio = milliseconds / points["drumhead"][2, 0]
            print(f"  {label:10} {milliseconds:6.1f} ms {ratio:5.2f}x  mean {mean:.1e}  worst {worst:.1e}")
        print(f"  {tuned}")
        axes.set(title=f"Twenty values of {COUNT} {name}", xlabel="milliseconds a domain")
        axes.set_xticks([3, 5, 10, 20, 50, 100], labels=[3, 5, 10, 20, 50, 100])
        axes.set_xticks([], minor=True)
        axes.grid(alpha=0.3)
    figure.axes[0].set_ylabel("worst relative error")
    figure.axes[0].legend()
    figure.savefig(PLOT, dpi=110)


def l_shape():
    truth = np.array([L_VALUES])
    settings = grid(order=[6, 7, 8, 9, 10], levels=[5, 6, 7, 8], tol=[3e-5])
    tuned = tune(settings, [1.0, 0.6, 0.45, 0.37, 0.3, 0.25, 0.2], [L_SHAPE], truth, 1e-8)
    for label, method in {"drumhead": partial(ours, tol=1e-8), str(tuned): tuned}.items():
        milliseconds, _, worst = measure(method, [L_SHAPE], truth, 7)
        print(f"L-shape to 1e-8: {milliseconds:.1f} ms, worst {worst:.1e}: {label}")


def scaling():
    script = """
import re, sys, time, numpy as np, drumhead
count, k, roughness = int(sys.argv[1]), int(sys.argv[2]), float(sys.argv[3])
angles = 2 * np.pi * np.arange(count) / count
radii = 1 + 0.3 * np.cos(3 * angles + 1) + roughness * np.random.default_rng(1).standard_normal(count) / count
vertices = radii[:, None] * np.stack([np.cos(angles), np.sin(angles)], axis=1)
times = []
for _ in range(3):
    start = time.perf_counter()
    drumhead.solve(vertices, k)
    times.append(time.perf_counter() - start)
peak = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1024
print(f"{1e3 * min(times):.0f} ms, peak {peak:.0f} MB")
"""
    for case in [(7, 20, 0), (7, 200, 0), (1000, 20, 0), (10_000, 20, 0), (1000, 20, 4), (10_000, 20, 4)]:
        run = subprocess.run(
            [sys.executable, "-c", script, *map(str, case)], capture_output=True, text=True, check=True
        )
        print("{} vertices, k = {}, roughness {}:".format(*case), run.stdout.strip())

    for first, name in enumerate(["polygons", "Bezier domains"]):
        solving = evaluating = 0
        for index in range(first, COUNT, 2):
            domain = random_domain(index, seed=SEED)
            x0, y0, x1, y1 = domain.geometry.bounds
            points = np.stack(np.meshgrid(np.linspace(x0, x1, 512), np.linspace(y0, y1, 512)), axis=-1)
            elapsed, spectrum = seconds(partial(drumhead.solve, domain, 20))
            solving, evaluating = (
                solving + elapsed,
                evaluating + seconds(partial(spectrum.evaluate, points))[0],
            )
        print(f"twenty modes of {name} on a 512 by 512 grid: {evaluating / solving:.1f} solves")


if __name__ == "__main__":
    parts = {"peers": peers, "l-shape": l_shape, "scaling": scaling}
    with threadpool_limits(1):
        for part in sys.argv[1:] or parts:
            parts[part]()
