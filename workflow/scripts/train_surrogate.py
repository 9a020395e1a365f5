from pathlib import Path

from drumhead.experiments.jobs import job, lasting_imports
from drumhead.experiments.settings import SurrogateSettings

with lasting_imports():
    from drumhead.experiments.surrogate.labels import read_labels
    from drumhead.experiments.surrogate.training import train_surrogate

with job(snakemake) as tracking:
    labels = (read_labels(map(Path, snakemake.input[split])) for split in ("train", "calibration"))
    train_surrogate(
        SurrogateSettings(**snakemake.params.settings), *labels, Path(snakemake.output[0]), tracking
    )
