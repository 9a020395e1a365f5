from pathlib import Path

from drumhead.experiments.jobs import job, lasting_imports
from drumhead.experiments.records import write_table
from drumhead.experiments.settings import Dataset

with lasting_imports():
    from drumhead.experiments.surrogate.tables import surrogate_table

with job(snakemake):
    dataset, weights = Dataset(**snakemake.params.dataset), snakemake.input.weights or None
    write_table(surrogate_table(dataset, snakemake.params.holdout, weights), Path(snakemake.output[0]))
