import re
import shutil

import numpy as np
import pandas as pd
import pytest

pytestmark = pytest.mark.xdist_group("smoke")

SETTINGS = ["32+dp+ma", "32+ma", "32", "64+dp+ma", "64+ma", "64"]
ROW = "results/smoke/runs/eigenfunctions-32+dp+ma-k1"


def planned_rules(output):
    return set(re.findall(r"^(?:local)?rule (\w+):", output, re.MULTILINE))


@pytest.mark.parametrize(
    ("number", "task", "columns", "published"),
    [
        (1, "eigenvalues", ["rmse", "r2", "mape"], 1.15),
        (3, "eigenfunctions", ["maxae", "psnr", "rel_l1"], 1.30),
    ],
)
def test_tables_hold_each_runs_metrics_beside_the_papers(smoke, number, task, columns, published):
    results = smoke.folder / "results/smoke"
    by_setting = pd.read_csv(results / f"tables/table{number}.csv", index_col="setting")
    by_index = pd.read_csv(results / f"tables/table{number + 1}.csv", index_col="index")
    for table in (by_setting, by_index):
        assert list(table) == columns + [f"paper_{name}" for name in columns]
        assert np.isfinite(table.to_numpy()).all()
    assert list(by_setting.index) == SETTINGS and by_setting.iloc[0, -1] == published
    for setting, row in by_setting[columns].iterrows():
        assert (
            row.tolist()
            == pd.read_csv(results / f"runs/{task}-{setting}-k1/metrics.csv").loc[0, columns].tolist()
        )
    own = pd.concat(
        pd.read_csv(results / f"runs/{task}-32+dp+ma-k1{start}/metrics.csv", index_col="index")
        for start in ("", "-from2", "-from3")
    )
    assert list(by_index.index) == [1, 2, 3] and by_index[columns].equals(own[columns])
    assert len(pd.read_csv(results / f"runs/{task}-32+dp+ma-k20/metrics.csv")) == 20


def test_the_report_is_complete_and_self_contained(smoke):
    page = (smoke.folder / "results/smoke/report.html").read_text()
    titles = re.findall("<h2>(.*?)</h2>", page)
    assert {f"Table {n}" for n in range(1, 5)} | {f"Figure {n}" for n in (2, *range(5, 14))} <= set(titles)
    assert set(re.findall(r'(?:src|href)="(#|[^:"]*)', page)) == {"#", "data"}


def test_mlflow_has_each_run_once_with_its_settings_curves_and_files(smoke):
    runs = dict(smoke.query("select name, run_uuid from runs"))
    assert smoke.query("select status, count(*) from runs group by status") == [("FINISHED", len(runs))]
    assert {f"{task}-{name}-k1" for task in ("eigenvalues", "eigenfunctions") for name in SETTINGS} <= set(
        runs
    )
    run = runs["eigenvalues-64+ma-k1"]
    params = dict(smoke.query(f"select key, value from params where run_uuid = '{run}'"))
    assert (params["setting"], params["training.epochs"], params["labels.tol"]) == ("64+ma", "2", "0.0001")
    history = pd.read_csv(smoke.folder / "results/smoke/runs/eigenvalues-64+ma-k1/history.csv")
    curve = smoke.query(
        f"select value from metrics where run_uuid = '{run}' and key = 'test_loss' order by step"
    )
    assert [value for (value,) in curve] == pytest.approx(history["test_loss"].tolist())
    files = {path.name for path in smoke.folder.glob(f"mlruns/*/{runs['report']}/artifacts/**/*")}
    assert {"report.html", "table4.csv", "figure13.png"} <= files


def test_an_unchanged_rerun_does_nothing(smoke):
    assert "Nothing to be done" in smoke.run("workflow", "--cores", "2", "--config", "scale=smoke")


@pytest.mark.parametrize(
    ("override", "relabels"), [("training.learning_rate=0.01", False), ("labels=p1", True)]
)
def test_a_change_reruns_only_what_depends_on_it(smoke, override, relabels):
    rules = planned_rules(smoke.run("workflow", "-n", "--config", "scale=smoke", f"overrides={override}"))
    assert "train" in rules and ("shard" in rules) == relabels


def test_results_that_were_copied_are_redone_only_for_other_settings(smoke, new_project):
    project = new_project()
    skipped = shutil.ignore_patterns("*.ckpt")
    shutil.copytree(smoke.folder / "results", project.folder / "results", ignore=skipped)
    command = ("workflow", "-n", "--config", "scale=smoke")
    assert "Nothing to be done" in project.run(*command)
    output = project.run(*command, "overrides=scale.eigenvalues.learning_rate=0.01")
    assert re.search(r"^train +9$", output, re.MULTILINE) and "shard" not in planned_rules(output)
    assert {"shard", "train", "report"} <= planned_rules(project.run(*command, "labels=p1"))


def test_a_table_that_was_copied_follows_the_settings(smoke, new_project):
    project = new_project()
    skipped = shutil.ignore_patterns("*.ckpt")
    shutil.copytree(smoke.folder / "results", project.folder / "results", ignore=skipped)
    table = "results/smoke/tables/table1.csv"
    one_row = "overrides=study.settings=[32+dp+ma]"
    command = ("workflow", table, "--cores", "1", "--config", "scale=smoke", one_row)
    assert planned_rules(project.run(*command)) == {"tabulate_eigenvalues"}
    assert pd.read_csv(project.folder / table)["setting"].tolist() == ["32+dp+ma"]
    assert "Nothing to be done" in project.run(*command)


@pytest.mark.parametrize("left_out", [("data",), ("data", ".*")])
def test_a_copy_without_its_data_is_not_trained_again(smoke, new_project, left_out):
    project = new_project()
    skipped = shutil.ignore_patterns("*.ckpt", *left_out)
    shutil.copytree(smoke.folder / "results", project.folder / "results", ignore=skipped)
    assert "Nothing to be done" in project.run("workflow", "-n", "--config", "scale=smoke")


def test_runs_that_a_database_lacks_are_entered_from_their_files(smoke, new_project):
    project = new_project()
    skipped = shutil.ignore_patterns("*.ckpt", "mlflow.db", "mlruns", "report.html")
    shutil.copytree(smoke.folder, project.folder, ignore=skipped, dirs_exist_ok=True)
    output = project.run("workflow", "--cores", "1", "--config", "scale=smoke")
    assert planned_rules(output) == {"report", "all"}
    points = "select name, key, step, value from metrics join runs using (run_uuid) where name like 'eigen%'"
    assert sorted(project.query(points)) == sorted(smoke.query(points))


def test_a_misspelt_key_fails_before_any_job(new_project):
    project = new_project()
    output = project.run("workflow", "--cores", "2", "--config", "scael=smoke", status=2)
    assert output.splitlines()[-1].startswith("drumhead: error: there is no setting scael")
    assert not (project.folder / "results").exists()


def test_one_row_of_the_paper_scale_is_a_target(new_project):
    target = "results/paper/runs/eigenvalues-64+dp+ma-k1/metrics.csv"
    output = new_project().run("workflow", target, "-n", "--config", "scale=paper")
    assert planned_rules(output) == {"shard", "train"} and re.search(r"^train +1$", output, re.MULTILINE)


def test_a_parallel_sweep_on_a_fresh_database_agrees_with_the_workflow(smoke, new_project):
    project = new_project()
    arguments = [
        "train",
        "-m",
        "scale=smoke",
        "task=eigenfunctions",
        "encoding.dp=true,false",
        "encoding.ma=false",
    ]
    output = project.run(*arguments, status=2)
    assert "make the data with: drumhead workflow data --cores all --config scale=smoke\n" in output
    assert "Traceback" not in output

    shutil.copytree(smoke.folder / "results/smoke/data", project.folder / "results/smoke/data")
    project.run(*arguments, "hydra/launcher=joblib", "hydra.launcher.n_jobs=2")
    assert sorted(project.query("select name, status from runs")) == [
        ("eigenfunctions-32+dp-k1", "FINISHED"),
        ("eigenfunctions-32-k1", "FINISHED"),
    ]
    (swept,) = project.folder.glob("results/smoke/runs/eigenfunctions-32-k1-*/metrics.csv")
    assert (
        swept.read_text()
        == (smoke.folder / "results/smoke/runs/eigenfunctions-32-k1/metrics.csv").read_text()
    )


def test_jobs_on_a_cluster_give_the_same_result_and_leave_sqlite_alone(smoke, new_project):
    project = new_project()
    submit = project.folder / "submit"
    submit.write_text('#!/bin/sh\necho "$1" >> submitted\nsh "$1" >> cluster.log 2>&1\necho $$\n')
    submit.chmod(0o755)
    project.run(
        *("workflow", f"{ROW}/metrics.csv", "--jobs", "2", "--seconds-between-status-checks", "1"),
        *("--executor", "cluster-generic", "--cluster-generic-submit-cmd", "./submit"),
        *("--config", "scale=smoke", "overrides=data.shard_size=40 training.seed=0"),
    )
    assert len((project.folder / "submitted").read_text().splitlines()) == 2
    assert (project.folder / ROW / "metrics.csv").read_text() == (
        smoke.folder / ROW / "metrics.csv"
    ).read_text()
    assert not (project.folder / "mlflow.db").exists()
