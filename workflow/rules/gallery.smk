rule gallery:
    """The optimal shapes in one table and one picture, entered in MLflow. Not part of the default target."""
    input:
        redo_outdated("gallery"),
        outlines=[f"{RESULTS}/gallery/lambda{k}.svg" for k in SETTINGS.gallery.indices],
        histories=[f"{RESULTS}/gallery/lambda{k}-history.csv" for k in SETTINGS.gallery.indices],
    output:
        table=f"{RESULTS}/tables/gallery.csv",
        picture=f"{RESULTS}/figures/gallery.png",
    log:
        f"{RESULTS}/logs/gallery.log",
    params:
        gallery=SETTINGS.gallery.model_dump(mode="json"),
        scale=SETTINGS.scale.name,
        tracking=SETTINGS.tracking.model_dump(),  # so that turning tracking on enters the finished gallery
    localrule: True
    script:
        "../scripts/gallery.py"


rule optimum:
    """The shape of area 1 with the least lambda_k."""
    input:
        redo_outdated("optimum"),
    output:
        outline=f"{RESULTS}/gallery/lambda{{k}}.svg",
        history=f"{RESULTS}/gallery/lambda{{k}}-history.csv",
    log:
        f"{RESULTS}/logs/optimum-{{k}}.log",
    wildcard_constraints:
        k=r"\d+",
    params:
        seed=SETTINGS.gallery.seed,
    threads: 1
    script:
        "../scripts/optimum.py"
