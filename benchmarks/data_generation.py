"""The cost of the workflow's data, and the peak memory of its largest jobs, through `drumhead workflow`.

    python benchmarks/data_generation.py growth    # quick's number of domains, then ten times as many
    python benchmarks/data_generation.py memory    # the paper's data, then the start of its largest runs

Both write 7 GB below results/benchmark, and `memory` reuses the shards that `growth` leaves there.
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

from drumhead.experiments.config import compose

FOLDER = Path("results/benchmark")
DATA = Path("results/paper/data")
LARGEST_RUNS = {"eigenfunctions-32+dp+ma-k20": 3, "eigenfunctions-64+dp+ma-k1": 1}  # epochs


def workflow(cores, overrides, *targets):
    """Wall seconds, CPU seconds, and the peak resident GB of the largest process."""
    command = [Path(sys.executable).with_name("drumhead"), "workflow", *targets, "--cores", str(cores)]
    with Path("workflow.log").open("w") as log:
        start = time.perf_counter()
        process = subprocess.Popen(
            [*command, "--config", "scale=paper", f"overrides={overrides}"], stderr=log
        )
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(Path("workflow.log").read_text())
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9


def growth(cores):
    quick, costs = compose("scale=quick").data.domains, []
    for domains in (quick, 10 * quick):
        shutil.rmtree(DATA, ignore_errors=True)
        wall, cpu, peak = workflow(cores, f"data.domains={domains}", "data")
        stored = [path.stat().st_size for path in DATA.rglob("*") if path.is_file()]
        costs.append(wall / domains)
        print(
            f"{domains} domains: {wall:.1f} s; a domain takes {1e3 * cpu / domains:.1f} ms of CPU, "
            f"{sum(stored) / domains / 1e3:.0f} kB and {len(stored) / domains:.2f} files; peak {peak:.2f} GB"
        )
    print(f"time a domain at ten times the size: {costs[1] / costs[0]:.2f} of that at quick's")


def memory(cores):
    workflow(cores, "", "data")
    for folder in (min(DATA.glob("*.zarr")), DATA.with_name("runs"), DATA.with_name("checkpoints")):
        shutil.rmtree(folder, ignore_errors=True)
    *_, peak = workflow(cores, "", "data")
    print(f"a shard: peak {peak:.2f} GB")
    for run, epochs in LARGEST_RUNS.items():
        _, cpu, peak = workflow(cores, f"training.epochs={epochs}", f"results/paper/runs/{run}/metrics.csv")
        print(f"{run}: peak {peak:.2f} GB; {cpu:.0f} s of CPU with training.epochs={epochs}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("measure", choices=["growth", "memory"])
    parser.add_argument("--cores", type=int, default=2)
    arguments = parser.parse_args()
    FOLDER.mkdir(parents=True, exist_ok=True)
    os.chdir(FOLDER)
    {"growth": growth, "memory": memory}[arguments.measure](arguments.cores)
