# The gallery of shapes of area 1 with the least lambda_k: `snakemake gallery`.
indices: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]
seed: 0
tol: 1.0e-7 # at which each saved outline is read back and solved again

# For the table only, from k = 1. Up to 4: one disc or two, from Bessel zeros. After that: B. Bogosel (2015),
# who follows P. Antunes and P. Freitas (2012).
best_known: [18.1684145355, 36.3368290711, 46.1247711095, 64.2931856451, 78.15, 88.48, 106.16, 118.88, 132.48,
  142.69, 159.40, 172.87, 187.02, 198.96, 209.63, 231.07, 241.04, 256.06, 268.18, 281.27, 289.56]
