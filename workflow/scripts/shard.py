from pathlib import Path

from drumhead.experiments.jobs import job
from drumhead.experiments.settings import Shard
from drumhead.experiments.shards import generate

with job(snakemake):
    generate(Shard(**snakemake.params.shard), Path(snakemake.output[0]))
