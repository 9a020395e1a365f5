import resource
import signal
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from filelock import FileLock, Timeout

from drumhead.experiments.evaluation import gradient_norms
from drumhead.experiments.examples import Examples
from drumhead.experiments.learner import Learner
from drumhead.experiments.records import Record, RunFolder, read_table
from drumhead.experiments.settings import Tracking
from drumhead.experiments.training import train
from drumhead.fem import solve
from drumhead.geometry.encoding import Encoding
from drumhead.geometry.pixels import pixel_centers
from drumhead.geometry.random_domains import random_domain
from drumhead.networks import load_weights
from drumhead.surrogate import predict

OFF = Tracking()
CHECKPOINTS = Path("results/smoke/checkpoints")
FOLDER = RunFolder(Path("run"))


def test_the_weights_alone_give_the_reported_error_on_the_test_domains(workdir, tiny_run):
    metrics = train(tiny_run("training.precision=fp32", "task.modes=2"), FOLDER.path, OFF)
    weights, errors = load_weights(FOLDER.weights), []
    for index in range(16, 20):
        image, frame = Encoding(**weights.encoding).encode(random_domain(index))
        predicted = weights.network(torch.from_numpy(image)[None, None])[0].detach().numpy() * frame.scale**2
        errors.append(abs(predicted / solve(random_domain(index), k=2).values - 1))
    assert metrics["mape"].tolist() == pytest.approx(100 * sum(errors) / 4, abs=0.03)
    assert weights.errors["mape"] == metrics["mape"].tolist()


def test_a_network_for_a_later_index_is_scored_on_it_and_not_mistaken_for_the_first(workdir, tiny_run):
    metrics = train(tiny_run("task.first=3"), FOLDER.path, OFF)
    frames = [Encoding(32).encode(random_domain(index))[1] for index in range(16, 20)]
    third = [solve(random_domain(16 + i), k=3).values[2] / frame.scale**2 for i, frame in enumerate(frames)]
    assert metrics.index.tolist() == [3]
    assert Examples.load(FOLDER.examples).true[:, 0] == pytest.approx(third, rel=1e-3)
    with pytest.raises(ValueError, match="starts at eigenpair 3"):
        predict(random_domain(0), k=1, model=FOLDER.weights)
    with pytest.raises(ValueError, match="reach eigenpair 4"):
        tiny_run("task.first=3", "task.modes=2")


@pytest.mark.parametrize(("average", "steps"), [(True, 4), (False, 1)])
def test_the_final_weights_are_the_mean_over_the_last_epoch(workdir, tiny_run, monkeypatch, average, steps):
    step, biases = Learner.training_step, []

    def recording(learner, batch):
        step(learner, batch)
        biases.append(learner.network.lift.bias.detach().clone())

    monkeypatch.setattr(Learner, "training_step", recording)
    run = tiny_run("task=eigenfunctions", "training.batch_size=4", f"training.average={average}")
    train(run, FOLDER.path, OFF)
    final = load_weights(FOLDER.weights).network.lift.bias
    torch.testing.assert_close(final, torch.stack(biases[-steps:]).mean(0))


@pytest.mark.parametrize("task", ["eigenvalues", "eigenfunctions"])
def test_a_run_that_fills_the_disk_resumes_to_the_same_weights(workdir, tiny_run, monkeypatch, task):
    run = tiny_run(f"task={task}", "training.epochs=4", "training.batch_size=6", "training.decay_every=2")
    train(run, Path("undisturbed"), OFF)
    next(CHECKPOINTS.glob("*.ckpt")).unlink()
    limits, start, epochs = resource.getrlimit(resource.RLIMIT_FSIZE), Learner.on_train_epoch_start, []

    def filling(learner):
        start(learner)
        epochs.append(learner.current_epoch)
        if len(epochs) == 3:
            resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, limits[1]))

    monkeypatch.setattr(Learner, "on_train_epoch_start", filling)
    try:
        with pytest.raises(OSError, match="too large"):
            train(run, FOLDER.path, OFF)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    train(run, FOLDER.path, OFF)
    train(run, FOLDER.path, OFF)
    assert epochs == [0, 1, 2, 2, 3]
    assert FOLDER.weights.read_bytes() == Path("undisturbed/weights.safetensors").read_bytes()
    decay = run.training.decay
    assert read_table(FOLDER.history)["learning_rate"].tolist() == [1e-3, 1e-3, 1e-3 * decay, 1e-3 * decay]


def test_a_checkpoint_serves_only_its_own_settings_and_is_checked(workdir, tiny_run):
    run = tiny_run("task=eigenfunctions", "training.epochs=1")
    first = train(run, FOLDER.path, OFF)
    (checkpoint,) = CHECKPOINTS.glob("*.ckpt")
    other = tiny_run("task=eigenfunctions", "training.epochs=1", "training.learning_rate=0.01")
    assert not train(other, FOLDER.path, OFF).equals(first)

    content = bytearray(checkpoint.read_bytes())
    torch.save(torch.load(checkpoint) | {"drumhead_format": 99}, checkpoint)
    with pytest.raises(ValueError, match="has format 99"):
        train(run, FOLDER.path, OFF)
    content[len(content) // 2] ^= 1
    checkpoint.write_bytes(content)
    with pytest.raises(ValueError, match=r"is damaged.*delete it"):
        train(run, FOLDER.path, OFF)


def test_a_terminated_run_does_not_exit_as_a_success(workdir, tiny_run, monkeypatch):
    monkeypatch.setattr(Learner, "on_train_start", lambda _: signal.raise_signal(signal.SIGTERM))
    with pytest.raises(SystemExit, match="143"):
        train(tiny_run("task=eigenfunctions", "training.batch_size=4"), FOLDER.path, OFF)
    assert not FOLDER.metrics.exists()


OWN_NETWORK = """
from torch import nn

class Dense(nn.Sequential):
    def __init__(self, resolution, outputs, width=2):
        super().__init__(nn.Flatten(), nn.Linear(resolution**2, width), nn.Linear(width, outputs))
"""


def test_any_module_in_the_working_folder_trains_and_is_rebuilt(workdir, tiny_run, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    Path("own_network.py").write_text(OWN_NETWORK)
    train(tiny_run("model._target_=own_network.Dense", "+model.width=5"), FOLDER.path, OFF)
    network = load_weights(FOLDER.weights, sys.modules.pop("own_network").Dense).network
    assert network[1].weight.shape == (5, 32 * 32)


def test_no_other_job_can_write_a_runs_folder_while_it_trains(workdir, tiny_run, monkeypatch):
    monkeypatch.setattr(Learner, "on_train_start", lambda _: FileLock(".run.lock").acquire(blocking=False))
    with pytest.raises(Timeout):
        train(tiny_run(), FOLDER.path, OFF)


def test_a_run_of_format_one_opens(tmp_path):
    run = Record.load(Path(__file__).with_name("run-format-1.json")).run
    assert (run.name, run.training.average) == ("eigenfunctions-32+ma-k1", False)
    np.savez(tmp_path / "examples.npz", index=[0], images=[[[1.0]]], true=[[2.0]], predicted=[[3.0]])
    assert Examples.load(tmp_path / "examples.npz").first == 1


def test_a_record_of_a_later_format_is_refused(tmp_path):
    (tmp_path / "run.json").write_text('{"format": 3}')
    with pytest.raises(ValueError, match="has format 3; upgrade"):
        Record.load(tmp_path / "run.json")


def test_divergence_is_reported(workdir, tiny_run):
    with pytest.raises(ValueError, match=r"diverged.*learning_rate"):
        train(tiny_run("task=eigenfunctions", "training.learning_rate=1e20"), FOLDER.path, OFF)
    assert not FOLDER.metrics.exists()


def test_the_gradient_norm_of_a_plane():
    plane = torch.from_numpy(pixel_centers(32) @ [3.0, 4.0])
    modes = torch.stack([plane, 2 * plane])[None]
    assert gradient_norms(modes, modes[:, :1] > 2).tolist() == pytest.approx([5, 10])
