# The only configuration, for Snakemake and for `drumhead train`.
# drumhead/experiments/settings.py says what each key may hold.
defaults:
  - scale: quick
  - labels: accurate
  - task: eigenvalues
  - optional model: ${task}
  - encoding: default
  - study: paper
  - surrogate: default
  - approximators: default
  - gallery: default
  - tracking: local
  - _self_

data:
  domains: ${scale.domains}
  shard_size: ${scale.shard_size}
  seed: 0
  modes: 20
  resolutions: [32, 64]
  exclude: [] # indices of domains to leave out

training:
  epochs: ${scale.${task.name}.epochs}
  batch_size: ${scale.${task.name}.batch_size}
  learning_rate: ${scale.${task.name}.learning_rate}
  decay: ${scale.${task.name}.decay}
  decay_every: ${scale.${task.name}.decay_every}
  average: true # end with the mean of the weights over the last epoch
  seed: 0
  precision: auto # bf16 where the hardware has it; or fp32
  holdout: test # `validation` scores on a part of the training set, for tuning

tuned: # keywords for a network in some settings, unless `model` has them
  - network: drumhead.networks.EigenfunctionFNO
    settings: [64+ma, "64"] # with binary pixels it overfits
    keywords: {gain: 6.0, falloff: 1.0, weight_decay: 0.5} # chosen with training.holdout=validation

hydra:
  run:
    dir: results/${scale.name}/logs
  sweep:
    dir: results/${scale.name}/logs
    subdir: .
  output_subdir: null
  job:
    name: train
    chdir: false
  job_logging:
    formatters:
      simple:
        format: "%(message)s"
    handlers:
      console:
        stream: ext://sys.stderr
    root:
      level: WARNING
    loggers:
      drumhead:
        level: INFO
  hydra_logging:
    handlers:
      console:
        stream: ext://sys.stderr
  help:
    app_name: drumhead train
    header: |
      usage: drumhead train [-m] [KEY=VALUE ...]

      Train and score one network or, with -m and lists such as encoding.dp=true,false, a sweep.
