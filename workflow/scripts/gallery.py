from pathlib import Path

from drumhead.experiments.gallery import exhibit
from drumhead.experiments.jobs import job
from drumhead.experiments.settings import Gallery

with job(snakemake) as tracking:
    outlines, histories = (list(map(Path, snakemake.input[name])) for name in ("outlines", "histories"))
    table, picture = map(Path, snakemake.output)
    gallery = Gallery(**snakemake.params.gallery)
    exhibit(
        gallery,
        outlines,
        histories,
        table=table,
        picture=picture,
        scale=snakemake.params.scale,
        tracking=tracking,
    )
