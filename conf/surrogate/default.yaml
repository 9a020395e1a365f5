weights: null # what surrogate.csv scores: the shipped surrogate, or the path of another

# The rest is for `drumhead workflow surrogate`, which made the shipped weights. It is the same at any scale.
families: # how many shapes of each, relative to the numbers below
  {paper: 1, star: 0.5, holes: 1, rectilinear: 1, notched: 1, many_sided: 1, rough: 0.6, elongated: 1, symmetric: 0.5, parts: 0.5}
splits:
  train: {seed: 1000, shapes: 1200}
  calibration: {seed: 1002, shapes: 300}
  test: {seed: 1003, shapes: 500}
label_tol: 5.0e-5
lattices: [600, 2400] # nodes; a domain tries each in turn
coverage: 0.99 # of the errors by their estimates, in the worst family of the calibration set
network: {width: 96, depth: 3}
training:
  epochs: 24
  batch_size: 24
  learning_rate: 4.0e-3
  decay: 0.83
  decay_every: 1
  seed: 0
  precision: fp32
  holdout: validation # the calibration set
