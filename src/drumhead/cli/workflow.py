"""`drumhead workflow`: Snakemake on this package's Snakefile, in the current folder."""

import os
import sys

from drumhead.experiments.bundle import bundle


def main(argv: list[str]) -> int:
    command = [sys.executable, "-m", "snakemake", "--snakefile", str(bundle() / "Snakefile"), *argv]
    os.execv(sys.executable, command)  # in place of this process, so that signals reach Snakemake
