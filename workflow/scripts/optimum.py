from pathlib import Path

from drumhead.experiments.atomic import replacing
from drumhead.experiments.jobs import job, lasting_imports

with lasting_imports():
    from drumhead.shapes import optimize

with job(snakemake):
    best = optimize(f"lambda{snakemake.wildcards.k}", seed=snakemake.params.seed)
    with replacing(Path(snakemake.output.outline)) as draft:
        best.domain.write(draft)
    with replacing(Path(snakemake.output.history)) as draft:
        best.write_history(draft)
