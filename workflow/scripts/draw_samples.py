from pathlib import Path

from drumhead.experiments.figures.paper import sample_figure
from drumhead.experiments.figures.saving import save_figure
from drumhead.experiments.jobs import job
from drumhead.experiments.settings import Dataset

with job(snakemake):
    save_figure(sample_figure(Dataset(**snakemake.params.dataset)), Path(snakemake.output[0]))
