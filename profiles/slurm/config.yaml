# snakemake --workflow-profile slurm --config scale=paper
# Needs the `slurm` extra. Add slurm_account and slurm_partition under the resources if your site has no default.
executor: slurm
jobs: 200
cores: 400 # over all jobs
local-cores: 1 # tables, figures and the report run where Snakemake does
latency-wait: 60
retries: 2 # a training job that ran out of time resumes from its last epoch

default-resources:
  mem_mb: 2000
  runtime: 30 # minutes

set-resources:
  train:
    gpu: 1
    mem_mb: 8000
    runtime: 120

# As in the default profile, which this one replaces.
rerun-incomplete: true
keep-going: true
rerun-triggers: [mtime, params, input]
scheduler: greedy
