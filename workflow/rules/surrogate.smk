SURROGATE = SETTINGS.surrogate
RETRAINED = "results/surrogate"

EXHIBITS[f"{RESULTS}/tables/surrogate.csv"] = (
    f"The surrogate. {SURROGATE.weights or 'The shipped weights'}, on the held-out domains of Tables 2 and 4, less "
    "the percentage (fallback) left to finite elements. p99 is the 99th percentile of the relative error, and covered "
    "the percentage of errors within their estimates. subspace_rel_l1 lets modes mix whose values agree to 1%."
)


def surrogate_labels(split):
    return [f"{RETRAINED}/labels/{split}-{family}.csv" for family in SURROGATE.families]


rule tabulate_surrogate:
    """Score the surrogate on the domains that the paper's networks are scored on."""
    input:
        redo_outdated("tabulate_surrogate"),
        stores=STORES,
        weights=SURROGATE.weights or [],
    output:
        f"{RESULTS}/tables/surrogate.csv",
    log:
        f"{RESULTS}/logs/tabulate-surrogate.log",
    params:
        dataset=PLAN.dataset.model_dump(mode="json"),
        holdout=SETTINGS.training.holdout,
        **SURROGATE.model_dump(mode="json", include={"weights"}, exclude_none=True),
    script:
        "../scripts/tabulate_surrogate.py"


rule surrogate:
    """Train a new surrogate, and measure it on each family of shapes. Not part of the default target."""
    input:
        redo_outdated("surrogate"),
        f"{RETRAINED}/calibrated.safetensors",
    output:
        weights=f"{RETRAINED}/weights.safetensors",
        table=f"{RETRAINED}/families.csv",
    log:
        f"{RETRAINED}/logs/test.log",
    params:
        draws=[SURROGATE.draw("test", family).model_dump() for family in SURROGATE.families],
    script:
        "../scripts/score_families.py"


rule label_family:
    input:
        redo_outdated("label_family"),
    output:
        f"{RETRAINED}/labels/{{split}}-{{family}}.csv",
    log:
        f"{RETRAINED}/logs/{{split}}-{{family}}.log",
    params:
        draw=lambda wildcards: SURROGATE.draw(wildcards.split, wildcards.family).model_dump(),
    script:
        "../scripts/label_family.py"


rule train_surrogate:
    input:
        redo_outdated("train_surrogate"),
        train=surrogate_labels("train"),
        calibration=surrogate_labels("calibration"),
    output:
        f"{RETRAINED}/calibrated.safetensors",
    log:
        f"{RETRAINED}/logs/train.log",
    params:
        settings=SURROGATE.model_dump(mode="json") | {"weights": None},
    script:
        "../scripts/train_surrogate.py"
