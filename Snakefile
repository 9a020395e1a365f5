"""From random domains to the paper's tables: `snakemake --cores all [--config scale=paper]`."""

import sys

from drumhead.experiments.config import SettingsError
from drumhead.experiments.study import plan_study

try:
    PLAN = plan_study(config)
except SettingsError as error:
    print(f"drumhead: error: {error}", file=sys.stderr)
    sys.exit(2)

SETTINGS = PLAN.settings
RESULTS = PLAN.folder.as_posix()

# Each CSV or PNG file that a rule file adds here is made, and goes into the report and MLflow.
EXHIBITS = {}  # path: "Title. Caption."

# In `config`, not in `params`, since where a job is tracked does not change its result. A cluster's nodes
# leave the SQLite file alone, which is unsafe across machines, and the report's job enters their runs.
config["tracker"] = SETTINGS.tracking.model_dump() | ({"database": None} if workflow.remote_exec else {})


rule all:
    input:
        f"{RESULTS}/report.html",


include: "workflow/rules/provenance.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/training.smk"
include: "workflow/rules/tables.smk"
include: "workflow/rules/surrogate.smk"
include: "workflow/rules/figures.smk"
include: "workflow/rules/approximators.smk"
include: "workflow/rules/gallery.smk"
include: "workflow/rules/report.smk"
