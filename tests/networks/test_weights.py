import json
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch

from drumhead.networks import EigenfunctionFNO, EigenvalueCNN, WeightsError, load_weights, save_weights


class Line(torch.nn.Linear):
    def __init__(self, inputs):
        super().__init__(inputs, 1)
        self.arguments = {"inputs": inputs}


def version_one(path, tensors=None, **changes):
    """A file as the first release wrote it, which every later one must open."""
    description = {"format_version": 1, "architecture": "Line", "arguments": {"inputs": 2}}
    description |= {"encoding": {}, "errors": {"mape": 1.5}, **changes}
    tensors = tensors or {"weight": torch.tensor([[2.0, 3.0]]), "bias": torch.ones(1)}
    safetensors.torch.save_file(tensors, path, {"drumhead": json.dumps(description)})
    return path


@pytest.mark.parametrize(
    ("architecture", "options"),
    [(EigenvalueCNN, {"widths": (8, 4), "gain": 1}), (EigenfunctionFNO, {"normalize": False, "falloff": 2})],
)
def test_a_loaded_network_predicts_the_same(architecture, options, tmp_path):
    network, images = architecture(32, 2, **options), torch.rand(2, 1, 32, 32)
    network(images)  # moves the running statistics
    path = tmp_path / "runs" / "network.safetensors"
    save_weights(path, network, encoding={"dp": True}, errors={"mape": torch.ones(2), "r2": np.float32(0.5)})
    state = torch.get_rng_state()
    loaded = load_weights(path)
    assert torch.equal(torch.get_rng_state(), state)
    assert torch.equal(loaded.network(images), network.eval()(images))
    assert (loaded.encoding, loaded.errors) == ({"dp": True}, {"mape": [1, 1], "r2": 0.5})


def test_version_one_opens_with_any_architecture(tmp_path):
    loaded = load_weights(version_one(tmp_path / "line"), Line)
    assert (loaded.network(torch.ones(2)).item(), loaded.errors) == (6, {"mape": 1.5})


def scrambled(shape):
    return torch.arange(shape.numel(), dtype=float).square().sin().view(shape).float()


@pytest.mark.parametrize(
    ("network", "released"),  # what commit 20b45e0 predicted with these weights
    [
        (lambda: EigenvalueCNN(32, 2, widths=[512, 128]), [98.038002, 145.837326]),
        (
            lambda: EigenvalueCNN(64, 2, channels=[32, 64, 128, 256], widths=[512, 128]),
            [98.265564, 146.698456],
        ),
        (lambda: EigenfunctionFNO(16, 1), [0.04583079, 0.04575942]),
    ],
)
def test_the_papers_networks_of_version_one_predict_what_they_did(network, released, tmp_path):
    network = network()
    tensors = network.state_dict() | {
        name: 0.1 * scrambled(p.shape) for name, p in network.named_parameters()
    }
    arguments = {"resolution": network.resolution, "outputs": network.outputs}
    path = version_one(tmp_path / "old", tensors, architecture=type(network).__name__, arguments=arguments)
    loaded = load_weights(path)
    image = scrambled(torch.Size([1, 1, network.resolution, network.resolution])).abs()
    assert loaded.network(image).flatten()[-2:].tolist() == pytest.approx(released, rel=1e-5)
    assert loaded.first == 1


def test_a_users_class_of_version_one_does_not_silently_get_another_fno(tmp_path):
    class Own(EigenfunctionFNO):
        arguments = property(lambda self: {})

        def __init__(self, **options):
            super().__init__(16, **options)

    tensors, released = Own().state_dict(), {"normalize": False, "gain": 1, "falloff": 0}
    load_weights(version_one(tmp_path / "own", tensors, architecture="Own", arguments=released), Own)
    with pytest.raises(WeightsError, match=r"needs the arguments.*normalize"):
        load_weights(version_one(tmp_path / "own", tensors, architecture="Own", arguments={}), Own)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format_version": 3}, "upgrade drumhead"),
        ({"format_version": None}, "lacks the description"),
        ({"architecture": "Other"}, "holds a network of type Other"),
        ({"arguments": {"inputs": 3}}, "do not make"),
    ],
)
def test_a_file_that_does_not_fit_is_refused(changes, message, tmp_path):
    with pytest.raises(WeightsError, match=message):
        load_weights(version_one(tmp_path / "line", **changes), Line)


def test_other_files_are_refused(tmp_path):
    torch.save(Line(2).state_dict(), tmp_path / "pickled")
    safetensors.torch.save_file(Line(2).state_dict(), tmp_path / "foreign")
    (tmp_path / "cut").write_bytes(version_one(tmp_path / "whole").read_bytes()[:-4])
    for name in ("pickled", "foreign", "cut", "missing"):
        with pytest.raises(WeightsError, match=name):
            load_weights(tmp_path / name, Line)


def test_a_failed_save_leaves_the_old_file_alone(tmp_path, monkeypatch):
    path, diverged = version_one(tmp_path / "line"), Line(2).requires_grad_(False)
    before = path.read_bytes()
    diverged.bias.fill_(torch.nan)
    with pytest.raises(WeightsError, match="bias is not finite"):
        save_weights(path, diverged, encoding={}, errors={})

    def fill_the_disk(draft, contents):
        draft.write_text("half")
        raise OSError("no space left")

    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    with pytest.raises(OSError, match="no space"):
        save_weights(path, Line(2), encoding={}, errors={})
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [before]
