from pathlib import Path

from drumhead.experiments.jobs import job, lasting_imports
from drumhead.experiments.records import write_table
from drumhead.experiments.settings import Draw

with lasting_imports():
    from drumhead.experiments.surrogate.tables import family_table, save_with_errors

with job(snakemake):
    calibrated = Path(snakemake.input[0])
    table = family_table(calibrated, [Draw(**draw) for draw in snakemake.params.draws])
    write_table(table, Path(snakemake.output.table))
    save_with_errors(calibrated, table, Path(snakemake.output.weights))
