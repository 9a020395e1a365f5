name: eigenvalues
modes: 1 # how many the network predicts
first: 1 # the index of the lowest of them
