from pathlib import Path

from drumhead.experiments.figures.paper import task_figures
from drumhead.experiments.figures.saving import save_figure
from drumhead.experiments.jobs import job
from drumhead.experiments.records import RunFolder


def folder(metrics):
    return RunFolder(Path(metrics).parent)


with job(snakemake):
    params, runs = snakemake.params, snakemake.input
    first = dict(zip(params.settings, map(folder, runs.first), strict=True))
    lowest = list(map(folder, runs.lowest))
    figures = task_figures(params.task, first, params.spectrum, lowest, folder(runs.spectrum))
    for figure, path in zip(figures, snakemake.output, strict=True):
        save_figure(figure, Path(path))
