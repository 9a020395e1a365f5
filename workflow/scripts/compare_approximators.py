from pathlib import Path

from drumhead.experiments.jobs import job, lasting_imports
from drumhead.experiments.settings import Comparison

with lasting_imports():
    from drumhead.experiments.approximators import compare

with job(snakemake) as tracking:
    comparison = Comparison(**snakemake.params.comparison)
    compare(comparison, Path(snakemake.output[0]), snakemake.params.scale, tracking)
