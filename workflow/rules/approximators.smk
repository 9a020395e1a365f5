rule approximators:
    """Compare the families of approximators on one inverse problem. Not part of the default target."""
    input:
        redo_outdated("approximators"),
    output:
        f"{RESULTS}/tables/approximators.csv",
    log:
        f"{RESULTS}/logs/approximators.log",
    params:
        comparison=SETTINGS.approximators.model_dump(mode="json"),
        scale=SETTINGS.scale.name,
    script:
        "../scripts/compare_approximators.py"
