import shutil

import pytest

from drumhead.experiments.config import compose, run_of
from drumhead.experiments.shards import generate

TINY = ("scale=smoke", "data.domains=20", "data.shard_size=12", "data.modes=3", "data.resolutions=[32]")


@pytest.fixture(scope="session")
def tiny_run():
    """A run on twenty domains, with more overrides."""
    return lambda *overrides: run_of(compose(*TINY, *overrides), [*TINY, *overrides])


@pytest.fixture(scope="session")
def tiny_data(tmp_path_factory, tiny_run):
    folder = tmp_path_factory.mktemp("data")
    for path, shard in tiny_run().dataset.shards.items():
        generate(shard, folder / path)
    return folder


@pytest.fixture
def workdir(tiny_data, tmp_path, monkeypatch):
    """The working folder, with its own copy of the stores of `tiny_run`."""
    shutil.copytree(tiny_data, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path
