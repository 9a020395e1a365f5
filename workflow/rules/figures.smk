FIGURES = {
    2: "Samples of the data set, with their first eigenvalues and eigenfunctions.",
    5: "The loss of the first eigenvalue.",
    6: "The first eigenvalue of held-out domains: true (T), predicted (P) and the error (E).",
    7: f"The held-out domains with the largest errors in the first eigenvalue, at {SETTINGS.study.spectrum}.",
    8: "Metrics by index of one network for all eigenvalues, with the standard deviation of each.",
    9: "The loss of the first eigenfunction.",
    10: "The first eigenfunction of held-out domains. Each error has a colour scale of its own.",
    11: "The last two eigenfunctions of Table 4.",
    12: "Metrics by index of one network for all eigenfunctions, with the mean gradient norm of each.",
    13: "The tenth and twentieth eigenfunctions, from that network.",
}
FIGURE_TASKS = {"eigenvalues": range(5, 9), "eigenfunctions": range(9, 14)}
# The setting of Tables 2 and 4, at each resolution.
DRAWN = [name for name in SETTINGS.study.settings if name[2:] == SETTINGS.study.spectrum[2:]]


def figure_file(number):
    return f"{RESULTS}/figures/figure{number}.png"


EXHIBITS |= {figure_file(number): f"Figure {number}. {caption}" for number, caption in FIGURES.items()}


rule draw_samples:
    input:
        STORES[0],
    output:
        figure_file(2),
    log:
        f"{RESULTS}/logs/draw-samples.log",
    params:
        dataset=PLAN.dataset.model_dump(mode="json"),
    localrule: True
    script:
        "../scripts/draw_samples.py"


for task, numbers in FIGURE_TASKS.items():

    rule:
        name:
            f"draw_{task}"
        input:
            redo_outdated(f"draw_{task}"),
            # Not run.json: Snakemake ignores a rewritten input whose content is the same.
            first=[metrics_file(PLAN.studies[task].first[setting]) for setting in DRAWN],
            lowest=[metrics_file(run) for run in PLAN.studies[task].lowest],
            spectrum=metrics_file(PLAN.studies[task].spectrum),
        output:
            list(map(figure_file, numbers)),
        log:
            f"{RESULTS}/logs/draw-{task}.log",
        params:
            task=task,
            settings=DRAWN,
            spectrum=SETTINGS.study.spectrum,
        localrule: True
        script:
            "../scripts/draw_task.py"
