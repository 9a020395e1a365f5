rule report:
    """One page of every exhibit, also entered in MLflow. Include this file last."""
    input:
        redo_outdated("report"),
        exhibits=list(EXHIBITS),
        runs=[f"{RESULTS}/runs/{name}/run.json" for name in PLAN.runs],
    output:
        f"{RESULTS}/report.html",
    log:
        f"{RESULTS}/logs/report.log",
    params:
        captions=lambda _: list(EXHIBITS.values()),
        tracking=SETTINGS.tracking.model_dump(),  # so that turning tracking on enters the finished runs
    localrule: True
    script:
        "../scripts/report.py"
