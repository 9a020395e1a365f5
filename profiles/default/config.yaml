# Snakemake loads this by itself.
rerun-incomplete: true # carry on after a kill
keep-going: true # one failed run does not hold up the others
# Not `code`, which would repeat a whole study because an install or a checkout touched a script.
rerun-triggers: [mtime, params, input]
scheduler: greedy # needs no solver
