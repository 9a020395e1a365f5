"""Error against time for twenty eigenpairs of the paper's test domains, from raw outlines, on one core.

    python benchmarks/surrogate.py [--domains 128] [--runs results/quick/runs] [--plot PICTURE]
    python benchmarks/surrogate.py --stream 100000

The paper's networks are those that `make run` leaves in --runs. Contenders take turns on blocks of domains.
"""

import argparse
import resource
import time
from collections import defaultdict
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from matplotlib.figure import Figure
from peers import plain_p1
from threadpoolctl import threadpool_limits

from drumhead import Curve, Domain, predict, predict_many, solve
from drumhead.experiments.samples import split
from drumhead.fem import solve_uniform
from drumhead.geometry.alignment import alignment
from drumhead.geometry.encoding import Encoding
from drumhead.geometry.pixels import pixel_centers
from drumhead.geometry.random_domains import random_domain
from drumhead.networks import Runtime, load_weights
from drumhead.surrogate import predict_each

K, BLOCK = 20, 64
PIXELS = pixel_centers(32)
P1, SOLVE = "plain P1, h = 0.01", "solve, tol = 0.001"


def outlines(count):
    """Vertices or Bezier controls of the first test domains, in the paper's aligned frame."""
    indices = np.flatnonzero(split(np.arange(20_000), "test")[1])[:count]
    curves = [alignment(domain).apply(domain).boundary for domain in map(random_domain, indices.tolist())]
    return [curve.controls[:, 0] if curve.straight.all() else curve.controls for curve in curves]


def shape(outline):
    return outline if outline.ndim == 2 else Curve.bezier(outline)


def one_by_one(method, **options):
    return lambda shapes: [method(each, K, **options) for each in shapes]


def coarse(shape, k, *, order, size):
    """One uniform mesh, with sides of `size` times the root of the area."""
    domain = Domain(shape)
    return solve_uniform(domain, k, order=order, size=size * np.sqrt(domain.area))


def paper_network(shapes, network, runtime):
    images = [Encoding().encode(Domain(each))[0] for each in shapes]
    return runtime.predict(network, torch.from_numpy(np.stack(images)[:, None])).numpy()


def contenders(runs, device):
    methods = {
        "predict_many": partial(predict_many, k=K, device=device),
        "predict": one_by_one(predict, device=device),
        **{f"solve, tol = {tol:g}": one_by_one(solve, tol=tol) for tol in (1e-2, 1e-3, 1e-4)},
        "coarse P1": one_by_one(coarse, order=1, size=0.07),
        "coarse P2": one_by_one(coarse, order=2, size=0.14),
        P1: one_by_one(lambda each, k: plain_p1(Domain(each), k)),
    }
    for name, task in {"CNN": "eigenvalues", "FNO": "eigenfunctions"}.items():
        if (path := runs / f"{task}-32+dp+ma-k{K}" / "weights.safetensors").exists():
            network, runtime = load_weights(path).network, Runtime.choose(device="cpu")
            methods[f"paper's {name}"] = partial(paper_network, network=network, runtime=runtime)
    return methods


def measure(methods, raw):
    """Milliseconds and mean errors in percent: for the values, and with the modes on the 32 grid."""
    rows = defaultdict(list)
    for method in methods.values():
        method([shape(outline) for outline in raw[:4]])
    for start in range(0, len(raw), BLOCK):
        block = raw[start : start + BLOCK]
        exact = [solve(shape(outline), K, tol=1e-6) for outline in block]
        values, modes = (
            np.array([each.values for each in exact]),
            np.array([each.evaluate(PIXELS) for each in exact]),
        )
        for name, method in methods.items():
            began = time.perf_counter()
            results = method([shape(outline) for outline in block])
            row = {"ms": 1e3 * (time.perf_counter() - began) / len(block)}
            if hasattr(results[0], "evaluate"):
                fields = np.array([each.evaluate(PIXELS) for each in results])
                row["ms_with_modes"] = 1e3 * (time.perf_counter() - began) / len(block)
                row |= {
                    "rel_l1": rel_l1(fields, modes),
                    "mape": mape([each.values for each in results], values),
                }
            elif np.ndim(results) == 4:
                row = {"ms_with_modes": row["ms"], "rel_l1": rel_l1(results * (modes != 0), modes)}
            else:
                row["mape"] = mape(results, values)
            rows[name].append(row)
    table = pd.DataFrame({name: pd.DataFrame(blocks).mean() for name, blocks in rows.items()}).T
    return table[["ms", "mape", "ms_with_modes", "rel_l1"]]


def mape(values, exact):
    return 100 * abs(np.array(values) / exact - 1).mean()


def rel_l1(fields, exact):
    nearer = np.minimum(*(abs(sign * fields - exact).sum(axis=(2, 3)) for sign in (1, -1)))
    return 100 * (nearer / abs(exact).sum(axis=(2, 3))).mean()


def plot(table, path):
    figure = Figure(figsize=(10, 4.2), layout="constrained")
    panels = {
        "Twenty eigenvalues": ("ms", "mape"),
        "With their modes on the 32 grid": ("ms_with_modes", "rel_l1"),
    }
    for axes, (title, (x, y)) in zip(figure.subplots(1, 2), panels.items(), strict=True):
        for name, row in table.dropna(subset=[x, y]).iterrows():
            color = {"pred": "C3", "solv": "C0", "pape": "C2"}.get(name[:4], "C7")
            axes.plot(row[x], row[y], "o", color=color)
            offset = (0, -12 if name in ("predict", "coarse P2") else 6)
            style = {"textcoords": "offset points", "ha": "center", "color": color, "fontsize": 8}
            axes.annotate(name, (row[x], row[y]), offset, **style)
        ylabel = f"mean {'relative error' if y == 'mape' else 'RelL1'}, %"
        axes.set(title=title, xlabel="milliseconds a domain", ylabel=ylabel, xscale="log", yscale="log")
        axes.margins(0.2, 0.08)
        axes.grid(alpha=0.25)
    figure.savefig(path, dpi=110)


def stream(raw, count, device):
    shapes, began = map(shape, islice(cycle(raw), count)), time.perf_counter()
    for done, _ in enumerate(predict_each(shapes, K, device=device), start=1):
        if done % (count // 5) == 0:
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
            print(f"{done} shapes, {1e3 * (time.perf_counter() - began) / done:.2f} ms each, peak {peak} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--domains", type=int, default=128)
    parser.add_argument("--runs", type=Path, default=Path("results/quick/runs"))
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--plot", type=Path)
    parser.add_argument("--stream", type=int, metavar="N", help="only report the memory for N shapes")
    options = parser.parse_args()
    torch.set_num_threads(1)
    raw = outlines(options.domains)
    with threadpool_limits(1):
        if options.stream:
            return stream(raw, options.stream, options.device)
        table = measure(contenders(options.runs, options.device), raw)
    print(table.to_string(float_format="{:.3g}".format, na_rep=""))
    for ours, peer in (("predict_many", P1), ("predict_many", SOLVE), ("predict", SOLVE)):
        print(f"{ours} is {table.ms[peer] / table.ms[ours]:.1f} times as fast as {peer}")
    return plot(table, options.plot) if options.plot else None


if __name__ == "__main__":
    main()
