name: eigenvalues
modes: 1 # how many the network predicts, from the lowest
