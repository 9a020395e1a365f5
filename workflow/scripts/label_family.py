from pathlib import Path

from drumhead.experiments.jobs import job, lasting_imports
from drumhead.experiments.settings import Draw

with lasting_imports():
    from drumhead.experiments.surrogate.labels import write_labels

with job(snakemake):
    write_labels(Draw(**snakemake.params.draw), Path(snakemake.output[0]))
