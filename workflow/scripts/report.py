from pathlib import Path

from drumhead.experiments.jobs import job
from drumhead.experiments.records import RunFolder
from drumhead.experiments.report import write_report

with job(snakemake) as tracking:
    exhibits = dict(zip(map(Path, snakemake.input.exhibits), snakemake.params.captions, strict=True))
    runs = [RunFolder(Path(record).parent) for record in snakemake.input.runs]
    write_report(Path(snakemake.output[0]), exhibits, runs, tracking)
