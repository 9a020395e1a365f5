# For tests: every run, table and figure, with nothing learned.
name: smoke
domains: 40
shard_size: 20
threads: 1 # of a training job
eigenvalues: {epochs: 2, batch_size: 16, learning_rate: 1.0e-3, decay: 0.5, decay_every: 1}
eigenfunctions: {epochs: 2, batch_size: 16, learning_rate: 1.0e-3, decay: 0.8, decay_every: 1}
