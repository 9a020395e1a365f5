import json
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest

from drumhead.experiments import labels, shards, stores
from drumhead.experiments.config import compose, run_of
from drumhead.experiments.samples import load_samples, split
from drumhead.experiments.stores import StoreError, read
from drumhead.experiments.study import plan_study
from drumhead.fem import SolveError
from drumhead.geometry.random_domains import random_domain

STORE = Path("results/smoke/data/0000012-0000020.zarr")


def generate_all(run):
    for path, shard in run.dataset.shards.items():
        shards.generate(shard, path)


def test_the_split_is_the_papers_and_validation_never_sees_the_test_set():
    index = np.arange(20_000)
    train, test = split(index, "test")
    assert (train.sum(), test.sum(), test[::2].sum()) == (16_000, 4_000, 2_000)
    fitted, validation = split(index, "validation")
    assert not (fitted & validation).any()
    np.testing.assert_array_equal(fitted | validation, train)


def test_shard_and_chunk_sizes_do_not_change_the_samples(workdir, tiny_run, monkeypatch):
    before = load_samples(tiny_run("task=eigenfunctions", "task.modes=3"))
    for module in (shards, stores):
        monkeypatch.setattr(module, "BLOCK", 3)
    run = tiny_run("task=eigenfunctions", "task.modes=3", "data.shard_size=7")
    generate_all(run)
    assert [part.digest() for part in load_samples(run)] == [part.digest() for part in before]


def test_outlines_are_the_domains(workdir):
    outlines = np.split(read(STORE, "outlines"), np.cumsum(read(STORE, "segments"))[:-1])
    for index, outline in zip(read(STORE, "index"), outlines, strict=True):
        np.testing.assert_array_equal(outline, random_domain(index).boundary.controls)


def flip(path, position):
    content = bytearray(path.read_bytes())
    content[position] ^= 4
    path.write_bytes(content)


DAMAGE = {
    "missing": Path.unlink,
    "emptied": lambda path: path.write_bytes(b""),
    "truncated": lambda path: path.write_bytes(path.read_bytes()[:-9]),
    "flipped in the header": lambda path: flip(path, 4),
    "flipped in the middle": lambda path: flip(path, path.stat().st_size // 2),
}
PARTS = ["modes_32+ma/c.0.0.0.0", "images_32+dp+ma/c.0.0.0", "images_32+ma/c.0.0.0"]


@pytest.mark.parametrize(
    ("part", "damage"),
    [(part, damage) for part in PARTS for damage in DAMAGE]
    + [
        (part, damage)
        for part in ("zarr.json", "modes_32+ma/zarr.json")
        for damage in ("missing", "truncated")
    ],
)
def test_damage_names_the_shard_and_the_remedy(workdir, tiny_run, part, damage):
    DAMAGE[damage](STORE / part)
    with pytest.raises(StoreError, match=f"{STORE} is damaged.*delete it, then run: drumhead workflow data"):
        load_samples(tiny_run("task=eigenfunctions"))


def test_a_store_of_other_settings_or_format_is_refused(workdir, tiny_run):
    with pytest.raises(StoreError, match=r"made with other settings; add scale.name=NEW.*labels\.tol=0\.01"):
        load_samples(tiny_run("labels.tol=0.01"))
    metadata = json.loads((STORE / "zarr.json").read_text())
    metadata["attributes"]["format"] = 99
    (STORE / "zarr.json").write_text(json.dumps(metadata))
    with pytest.raises(ValueError, match=r"has format 99; upgrade drumhead to read it$"):
        load_samples(tiny_run())


@pytest.mark.parametrize("override", ["labels=p1", "scale.name=mine", "data.exclude=[1, 2]"])
def test_the_remedy_makes_the_stores_that_are_missing(tmp_path, monkeypatch, override):
    monkeypatch.chdir(tmp_path)
    run = run_of(compose("scale=smoke", override), ["scale=smoke", override])
    with pytest.raises(StoreError) as caught:
        load_samples(run)
    config = dict(word.split("=", 1) for word in shlex.split(str(caught.value).partition("--config")[2]))
    assert plan_study(config).dataset.shards == run.dataset.shards


def test_a_domain_that_fails_stops_its_shard_until_it_is_excluded(workdir, tiny_run, monkeypatch):
    solve = labels.solve

    def failing(domain, **options):
        if domain.name == "bezier 13":
            raise SolveError("no mesh")
        return solve(domain, **options)

    monkeypatch.setattr(labels, "solve", failing)
    shutil.rmtree(STORE)
    with pytest.raises(ValueError, match=r"domain 13 of seed 0 .* no mesh.*data\.exclude"):
        shards.generate(tiny_run().dataset.shards[STORE], STORE)
    assert not list(STORE.parent.glob(f"*{STORE.name}"))

    run = tiny_run("data.exclude=[13]")
    shards.generate(run.dataset.shards[STORE], STORE)
    fitted, held_out = load_samples(run)
    assert fitted.index.tolist() == [*range(13), 14, 15] and held_out.index.tolist() == [16, 17, 18, 19]
