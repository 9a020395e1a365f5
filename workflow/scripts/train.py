from pathlib import Path

from drumhead.experiments.jobs import job, lasting_imports
from drumhead.experiments.settings import Run

with lasting_imports():
    from drumhead.experiments.training import train

with job(snakemake) as tracking:
    train(Run(**snakemake.params.run), Path(snakemake.output[0]).parent, tracking)
