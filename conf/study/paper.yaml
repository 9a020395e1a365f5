# The rows of Tables 1 and 3: one network of each task for the first eigenpair.
settings: [32+dp+ma, 32+ma, "32", 64+dp+ma, 64+ma, "64"]
# Tables 2 and 4 have a network for each of their three indices, and Figures 8 and 12 one for all of data.modes.
spectrum: 32+dp+ma
