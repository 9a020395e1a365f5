import pytest

from drumhead.experiments.config import SettingsError
from drumhead.experiments.study import plan_study


def test_the_paper_scale_is_section_3_3():
    plan = plan_study({"scale": "paper"})
    assert sum(len(shard.indices) for shard in plan.dataset.shards.values()) == 20_000
    assert len(plan.runs) == 18
    for run in plan.runs.values():
        training = run.training
        expected = (100, 32, 0.5) if run.task.name == "eigenvalues" else (50, 128, 0.8)
        assert (training.epochs, training.batch_size, training.decay) == expected
        assert (training.learning_rate, training.decay_every, training.holdout) == (1e-3, 10, "test")


def test_a_setting_reaches_only_the_jobs_that_use_it():
    before, after = plan_study({}), plan_study({"overrides": "scale.eigenvalues.learning_rate=0.02"})
    assert after.dataset == before.dataset
    changed = {name for name, run in after.runs.items() if run != before.runs[name]}
    assert changed == {name for name in before.runs if name.startswith("eigenvalues")}


def test_only_the_binary_fno_rows_at_64_pixels_are_tuned():
    plan, plain = plan_study({}), plan_study({"overrides": "tuned=[]"})
    changed = {name: run.model for name, run in plan.runs.items() if run != plain.runs[name]}
    model = {"_target_": "drumhead.networks.EigenfunctionFNO", "gain": 6, "falloff": 1, "weight_decay": 0.5}
    assert changed == {"eigenfunctions-64+ma-k1": model, "eigenfunctions-64-k1": model}


def test_a_users_keywords_and_network_come_before_the_tuned_ones(tiny_run):
    row = "task=eigenfunctions", "data.resolutions=[64]", "encoding.resolution=64", "encoding.dp=false"
    model = tiny_run(*row, "+model.gain=2").model
    assert (model["gain"], model["weight_decay"]) == (2, 0.5)
    assert tiny_run(*row, "model._target_=mine.Dense").model == {"_target_": "mine.Dense"}


def test_a_list_may_be_typed_with_spaces():
    data = plan_study({"overrides": "data.exclude=[1, 2]  data.seed=3"}).settings.data
    assert (data.exclude, data.seed) == ((1, 2), 3)


def test_nested_config_is_forwarded():
    assert plan_study({"training": {"seed": "5"}}).settings.training.seed == 5


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"scael": "smoke"}, "there is no setting scael"),
        ({"scale": "huge"}, "paper quick smoke"),
        ({"overrides": "training.lr=1"}, "there is no setting training.lr"),
        ({"overrides": "+training.lr=1"}, "there is no setting training.lr"),
        ({"overrides": "training.epochs=0"}, "training.epochs is 0, but should be greater than 0"),
        ({"overrides": "training.learning_rate=nan"}, "training.learning_rate is nan"),
        ({"overrides": "training.precision=fp16"}, "'auto', 'bf16' or 'fp32'"),
        ({"overrides": "data.resolutions=[32]"}, "resolution 64 is not in data.resolutions"),
        ({"overrides": "study.settings=[64]"}, "must be one of study.settings"),
        ({"overrides": "encoding.dp=false"}, "cannot take encoding.dp=false"),
        ({"overrides": "training.precision='fp32'"}, "single quote"),
        ({"overrides": 'training.seed="1'}, 'cannot read training.seed="1 as KEY=VALUE'),
    ],
)
def test_a_bad_setting_gets_one_line(config, message):
    with pytest.raises(SettingsError, match=message) as caught:
        plan_study(config)
    assert "\n" not in str(caught.value)
