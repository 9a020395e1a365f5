import re
import time
from contextlib import suppress

import psutil

RUN = "results/smoke/runs/eigenfunctions-32+dp+ma-k1"
EPOCHS = 12
OVERRIDES = f"data.shard_size=20 training.epochs={EPOCHS} training.batch_size=8"
COMMAND = (
    "workflow",
    f"{RUN}/metrics.csv",
    "--cores",
    "1",
    "--config",
    "scale=smoke",
    f"overrides={OVERRIDES}",
)


def kill_when(project, moment, *, jobs_too=True):
    """Start the command, send SIGKILL once `moment()` holds, and unlock the folder."""
    process = project.start(*COMMAND)
    while not moment():
        assert process.poll() is None, process.stdout.read()
        time.sleep(0.005)
    snakemake = psutil.Process(process.pid)
    for victim in [snakemake, *(snakemake.children(recursive=True) if jobs_too else [])]:
        with suppress(psutil.NoSuchProcess):
            victim.kill()
    process.wait()
    project.run(*COMMAND, "--unlock")
    return process


def test_kills_at_every_stage_lose_nothing(new_project):
    project, undisturbed = new_project(), new_project()
    undisturbed.run(*COMMAND, "tracking=off")
    data, log = project.folder / "results/smoke/data", project.folder / f"{RUN.replace('runs', 'logs')}.log"

    def stores():
        return {path: (path / "zarr.json").stat().st_mtime_ns for path in data.glob("[0-9]*.zarr")}

    def epochs():
        with suppress(FileNotFoundError):
            return [int(epoch) for epoch in re.findall(r"epoch (\d+) of", log.read_text())]
        return []

    def saving():
        return any(project.folder.glob("results/smoke/checkpoints/.draft.*.ckpt"))

    kill_when(project, lambda: stores() and any(data.glob(".draft.*.zarr")))
    kept = stores()
    assert len(kept) == 1
    kill_when(project, (project.folder / ".draft.mlflow.db").exists)
    assert not (project.folder / "mlflow.db").exists()
    kill_when(project, lambda: 2 in epochs() and saving())
    reached = max(epochs())
    orphaning = kill_when(project, lambda: max(epochs(), default=0) > reached, jobs_too=False)
    project.run(*COMMAND)
    orphan_output = orphaning.stdout.read()

    assert "resuming from" in orphan_output and "epoch 1 of" not in orphan_output
    assert kept.items() <= stores().items()
    for name in ("metrics.csv", "weights.safetensors"):
        assert (project.folder / RUN / name).read_bytes() == (undisturbed.folder / RUN / name).read_bytes()
    assert project.query("select status from runs") == [("FINISHED",)]
    steps = project.query("select step from metrics where key = 'train_loss' order by step")
    assert steps == [(epoch + 1,) for epoch in range(EPOCHS)]
