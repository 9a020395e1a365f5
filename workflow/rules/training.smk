import re

RUN_FILES = ["metrics.csv", "history.csv", "weights.safetensors", "examples.npz", "examples.png", "run.json"]


def metrics_file(run):
    return f"{RESULTS}/runs/{run.name}/metrics.csv"


rule train:
    """Train one network, and evaluate it on the held-out domains."""
    input:
        redo_outdated("train"),
        STORES,
    output:
        # The checkpoint is left out, because Snakemake deletes the outputs of a job that fails.
        [f"{RESULTS}/runs/{{run}}/{name}" for name in RUN_FILES],
    log:
        f"{RESULTS}/logs/{{run}}.log",
    wildcard_constraints:
        run="|".join(map(re.escape, PLAN.runs)),
    params:
        run=lambda wildcards: PLAN.runs[wildcards.run].model_dump(mode="json"),
    threads: SETTINGS.scale.threads
    script:
        "../scripts/train.py"
