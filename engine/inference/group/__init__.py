"""This package fits a hierarchical model to a group of people, by Markov chain Monte Carlo.

`hierarchy` states the model, and `paired` rewrites it for conditions that the same people did.
`predictors` reads the groups, covariates and conditions, and `design` says who is compared.

`chains` holds the
sampler's moves, `kernels` their compiled arithmetic and `tuning` what shapes their proposals.
`sampler` runs and records the chains, and `fit` does so until they agree.

`terms` turns the draws into what is reported, by way of `centres` and `contrasts`. `posterior` is
the result, which `sentences`, `report` and `netcdf` put into words, tables and a file.
`leaving_out` gives that file each person's log likelihood.
"""
