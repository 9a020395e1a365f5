TABLE_TASKS = {"eigenvalues": (1, 2), "eigenfunctions": (3, 4)}

EXHIBITS |= {
    f"{RESULTS}/tables/table1.csv": "Table 1. The first eigenvalue in each setting: dp is detailed pixelization, "
    "and ma main-axis alignment. MAPE is in percent. Alignment rescales a domain, so RMSE compares only among "
    "rows with ma, or among those without.",
    f"{RESULTS}/tables/table2.csv": f"Table 2. The first three eigenvalues at {SETTINGS.study.spectrum}, "
    "from a network each.",
    f"{RESULTS}/tables/table3.csv": "Table 3. The first eigenfunction in each setting. RelL1 is in percent.",
    f"{RESULTS}/tables/table4.csv": f"Table 4. The first three eigenfunctions at {SETTINGS.study.spectrum}, "
    "from a network each.",
}

for task, numbers in TABLE_TASKS.items():

    rule:
        name:
            f"tabulate_{task}"
        input:
            redo_outdated(f"tabulate_{task}"),
            first=[metrics_file(run) for run in PLAN.studies[task].first.values()],
            lowest=[metrics_file(run) for run in PLAN.studies[task].lowest],
        output:
            [f"{RESULTS}/tables/table{number}.csv" for number in numbers],
        log:
            f"{RESULTS}/logs/tabulate-{task}.log",
        params:
            task=task,
            study=SETTINGS.study.model_dump(mode="json"),
        localrule: True
        script:
            "../scripts/tabulate_task.py"
