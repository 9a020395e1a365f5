from pathlib import Path

from drumhead.experiments.figures.paper import task_figures
from drumhead.experiments.figures.saving import save_figure
from drumhead.experiments.jobs import job
from drumhead.experiments.records import RunFolder

with job(snakemake):
    *first, spectrum = (RunFolder(Path(metrics).parent) for metrics in snakemake.input)
    params = snakemake.params
    figures = task_figures(
        params.task, dict(zip(params.settings, first, strict=True)), params.spectrum, spectrum
    )
    for figure, path in zip(figures, snakemake.output, strict=True):
        save_figure(figure, Path(path))
