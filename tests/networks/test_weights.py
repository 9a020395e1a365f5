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


def version_one(path, **changes):
    """A file as the first release wrote it, which every later one must open."""
    description = {"format_version": 1, "architecture": "Line", "arguments": {"inputs": 2}}
    description |= {"encoding": {}, "errors": {"mape": 1.5}, **changes}
    tensors = {"weight": torch.tensor([[2.0, 3.0]]), "bias": torch.ones(1)}
    safetensors.torch.save_file(tensors, path, {"drumhead": json.dumps(description)})
    return path


@pytest.mark.parametrize("architecture", [EigenvalueCNN, EigenfunctionFNO])
def test_a_loaded_network_predicts_the_same(architecture, tmp_path):
    network, images = architecture(32, 2), torch.rand(2, 1, 32, 32)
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


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format_version": 2}, "upgrade drumhead"),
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
