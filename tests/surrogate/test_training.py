import numpy as np
import pytest
import torch

from drumhead.experiments.config import SettingsError, compose
from drumhead.experiments.settings import Draw, Tracking
from drumhead.experiments.surrogate.labels import read_labels, write_labels
from drumhead.experiments.surrogate.tables import _mixed, family_table
from drumhead.experiments.surrogate.training import calibration, train_surrogate
from drumhead.networks import load_weights
from drumhead.networks.wall import WallNetwork
from drumhead.surrogate.estimates import estimate
from drumhead.surrogate.model import SHIPPED, Surrogate

SMALL = [
    "splits.train.shapes=32",
    "training.epochs=36",
    "training.decay=0.96",
    "training.batch_size=4",
    "lattices=[600]",
]


def test_a_short_training_learns_corners_and_is_calibrated(tmp_path):
    settings = compose(*(f"surrogate.{override}" for override in SMALL)).surrogate
    write_labels(settings.draw("train", "rectilinear"), tmp_path / "labels.csv")
    labelled, path = read_labels([tmp_path / "labels.csv"]), tmp_path / "weights.safetensors"
    train_surrogate(settings, labelled, labelled, path, Tracking())
    surrogate = Surrogate.of(load_weights(path, WallNetwork))

    before, after = (
        abs(
            np.array([each.values for each in estimate(network, labelled.domains, 600)]) / labelled.values - 1
        )
        for network in (WallNetwork(), surrogate.network)
    )
    assert after.mean() < 0.7 * before.mean()
    assert calibration(surrogate, labelled, settings.coverage) == pytest.approx(1, abs=0.05)
    torch.manual_seed(settings.training.seed)
    for first, trained in zip(WallNetwork().parameters(), surrogate.network.parameters(), strict=True):
        assert not torch.equal(first, trained)


def test_family_scores_take_repeated_modes_both_ways():
    draw = Draw(family="symmetric", seed=7, shapes=4, tol=1e-4)
    row = family_table(SHIPPED, [draw]).loc["symmetric"]
    assert 0 < row.mape < row.p99 <= row.worst < 0.5 and row.subspace_rel_l1 < 3 < row.rel_l1


def test_subspace_scores_forgive_mixing_of_repeated_modes_only():
    modes = np.eye(4).reshape(4, 2, 2)
    turned = np.tensordot(np.kron(np.eye(2), [[0.6, 0.8], [-0.8, 0.6]]), modes, 1)
    mixed = _mixed(turned, modes, np.array([1, 1.001, 2, 3]))
    np.testing.assert_allclose(mixed, np.concatenate([modes[:2], turned[2:]]), atol=1e-12)


def test_splits_may_not_share_a_seed():
    with pytest.raises(SettingsError, match="seed of its own"):
        compose("surrogate.splits.test.seed=1000")
