TABLE_TASKS = {"eigenvalues": (1, 2), "eigenfunctions": (3, 4)}

EXHIBITS |= {
    f"{RESULTS}/tables/table1.csv": "Table 1. The first eigenvalue in each setting: dp is detailed pixelization, "
    "and ma main-axis alignment. MAPE is in percent. Alignment rescales a domain, so RMSE compares only among "
    "rows with ma, or among those without.",
    f"{RESULTS}/tables/table2.csv": f"Table 2. The first three eigenvalues at {SETTINGS.study.spectrum}, "
    f"from one network for {SETTINGS.data.modes}.",
    f"{RESULTS}/tables/table3.csv": "Table 3. The first eigenfunction in each setting. RelL1 is in percent.",
    f"{RESULTS}/tables/table4.csv": f"Table 4. The first three eigenfunctions at {SETTINGS.study.spectrum}, "
    f"from one network for {SETTINGS.data.modes}.",
}

for task, numbers in TABLE_TASKS.items():

    rule:
        name:
            f"tabulate_{task}"
        input:
            first=[f"{run_folder(task, setting)}/metrics.csv" for setting in SETTINGS.study.settings],
            spectrum=f"{spectrum_folder(task)}/metrics.csv",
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
