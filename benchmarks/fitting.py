"""Speed of differentiable solves and fits: python benchmarks/fitting.py [gradient] [fit] [scaling]"""

import multiprocessing
import re
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import torch
from scipy.integrate import solve_ivp
from scipy.optimize import least_squares

from drumhead.approx import Legendre
from drumhead.inference import Grid, Measurement, evolve, fit

TIMES = np.linspace(0.02, 0.1, 5)
TRUTH = [np.log(0.3), 0.5, -0.2]
STARTS = [0.1, 0.03, 0.2, 0.6, 1.5]  # constant diffusivities
TOLERANCES = [1e-3, 1e-4, 1e-5, 1e-6, 1e-8]  # SciPy's rtol
SIGMA = 1e-3
L_SHAPE = np.array([(0, 0), (2, 0), (2, 1), (1, 1), (1, 2), (0, 2)]) / 2


def seconds(calls, repeats):
    """The median time of each call, taking turns so that all see the same machine."""
    times = np.empty((repeats + 1, len(calls)))
    for repeat, index in np.ndindex(times.shape):
        start = time.perf_counter()
        calls[index]()
        times[repeat, index] = time.perf_counter() - start
    return np.median(times[1:], axis=0)


def problem(grid, coefficients):
    """The diffusivity exp(Legendre series of u), and the function that solves with it."""
    D = Legendre(coefficients, interval=(0, 0.25), transform=lambda u, p: p.exp())
    initial = grid.x * (1 - grid.x)
    return D, lambda: evolve(grid, lambda t, u: grid.div_flux(D(u), u), initial, TIMES, dirichlet=0)


def solve_and_gradient(grid):
    _, solve = problem(grid, TRUTH)
    return torch.no_grad()(solve), lambda: solve().square().sum().backward()


def mesh(nodes):
    guess = Grid.mesh(L_SHAPE, size=nodes**-0.5)
    return Grid.mesh(L_SHAPE, size=(guess.shape[0] / nodes**2) ** 0.5)


def gradient():
    print("grid        nodes  solve, ms  solve and gradient, ms  ratio")
    for name, grid, repeats in [("rod", Grid.rod(32), 100), ("L mesh", mesh(4000), 9)]:
        solve, both = 1e3 * seconds(solve_and_gradient(grid), repeats)
        print(f"{name:10} {grid.shape[0]:6} {solve:10.1f} {both:23.1f} {both / solve:6.2f}")


def scipy_solve(coefficients, rtol, nodes=32):
    x = np.linspace(0, 1, nodes)
    u = np.zeros(nodes)

    def rate(t, inner):
        u[1:-1] = inner
        D = np.exp(np.polynomial.legendre.legval(8 * u - 1, coefficients))
        flux = (D[1:] + D[:-1]) * (u[1:] - u[:-1])
        return (flux[1:] - flux[:-1]) * ((nodes - 1) ** 2 / 2)

    solution = solve_ivp(rate, (0, 0.1), (x * (1 - x))[1:-1], "BDF", TIMES, rtol=rtol, atol=rtol / 100)
    return np.pad(solution.y.T, ((0, 0), (1, 1)))


def legendre_fit():
    """The example of diff-soup's page, with the answer varied. Errors are against SciPy at rtol 1e-10."""
    rod = Grid.rod(32)
    noise = SIGMA * np.random.default_rng(0).standard_normal((5, 32))
    data = scipy_solve(TRUTH, 1e-9, nodes=94)[:, ::3] + noise

    def ours(start):
        D, solve = problem(rod, [np.log(start), 0, 0])
        return fit(D, Measurement(solve, data, sigma=SIGMA), progress=False)

    def theirs(rtol, start):
        return least_squares(lambda c: (scipy_solve(c, rtol) - data).ravel() / SIGMA, [np.log(start), 0, 0]).x

    fits = [ours, *(partial(theirs, rtol) for rtol in TOLERANCES)]
    first = seconds([partial(one, STARTS[0]) for one in fits], 9)
    others = sum(seconds([partial(one, start) for one in fits], 2) for start in STARTS[1:])
    result, exact, best = ours(STARTS[0]), scipy_solve(TRUTH, 1e-10), theirs(1e-10, STARTS[0])
    rows = [("drumhead", problem(rod, TRUTH)[1]().detach().numpy(), result.values["coeffs"].numpy())]
    rows += [(f"SciPy {rtol:.0e}", scipy_solve(TRUTH, rtol), theirs(rtol, STARTS[0])) for rtol in TOLERANCES]
    print("fit          solve error  fit error / standard error      ms  ratio  ratio from other starts")
    for index, (name, solution, answer) in enumerate(rows):
        off = (abs(answer - best) / result.errors["coeffs"].numpy()).max()
        errors = f"{abs(solution - exact).max():11.1e} {off:27.4f}"
        ratios = f"{first[index] / first[0]:6.1f} {others[index] / others[0]:24.1f}"
        print(f"{name:12} {errors} {1e3 * first[index]:7.1f} {ratios}")


def peak_megabytes():
    """Linux only. `getrusage` would report the parent's peak."""
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def footprint(kind, nodes):
    """In a process of its own: the nodes, and the seconds and the growth of peak memory for a gradient."""
    solve_and_gradient(Grid.rod(200))[1]()
    before = peak_megabytes()
    grid = Grid.rod(nodes) if kind == "rod" else mesh(nodes)
    _, both = solve_and_gradient(grid)
    both()
    memory = peak_megabytes() - before
    return grid.shape[0], seconds([both], 1 if kind != "rod" else 9)[0], memory


def scaling():
    print("grid     nodes  gradient, s  memory, MB")
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for kind in ("rod", "L mesh"):
            rows = np.array([pool.apply(footprint, (kind, nodes)) for nodes in (1000, 10_000)])
            for nodes, taken, memory in rows:
                print(f"{kind:7} {nodes:6.0f} {taken:12.3f} {memory:11.0f}")
            powers = np.log(rows[1] / rows[0])
            print(f"{kind:7} power {powers[1] / powers[0]:13.2f} {powers[2] / powers[0]:11.2f}")


if __name__ == "__main__":
    parts = {"gradient": gradient, "fit": legendre_fit, "scaling": scaling}
    for name in sys.argv[1:] or parts:
        parts[name]()
        print()
