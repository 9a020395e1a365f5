# Minutes on two cores. The schedules were chosen with training.holdout=validation.
name: quick
domains: 2000
shard_size: 250
threads: 1 # of a training job
eigenvalues: {epochs: 8, batch_size: 16, learning_rate: 2.0e-3, decay: 0.5, decay_every: 2}
eigenfunctions: {epochs: 4, batch_size: 16, learning_rate: 3.0e-3, decay: 0.5, decay_every: 1}
