# Section 3.3 of the paper.
name: paper
domains: 20000
shard_size: 500
threads: 2 # of a training job
eigenvalues: {epochs: 100, batch_size: 32, learning_rate: 1.0e-3, decay: 0.5, decay_every: 10}
eigenfunctions: {epochs: 50, batch_size: 128, learning_rate: 1.0e-3, decay: 0.8, decay_every: 10}
