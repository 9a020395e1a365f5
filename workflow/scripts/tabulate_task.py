from pathlib import Path

from drumhead.experiments.jobs import job
from drumhead.experiments.records import write_table
from drumhead.experiments.tables import index_table, settings_table

with job(snakemake):
    task, study = snakemake.params.task, snakemake.params.study
    by_setting, by_index = map(Path, snakemake.output)
    first = dict(zip(study["settings"], map(Path, snakemake.input.first), strict=True))
    write_table(settings_table(task, first), by_setting)
    write_table(index_table(task, study["spectrum"], list(map(Path, snakemake.input.lowest))), by_index)
