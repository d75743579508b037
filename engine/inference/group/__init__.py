"""This package fits a hierarchical model to a group of people, by Markov chain Monte Carlo.

`hierarchy` states the model, and `paired` rewrites it for conditions that the same people did.
`predictors` reads the groups, covariates and conditions, and `design` says who is compared.

`chains` holds the sampler's moves, on the arrays of `layout`, from the optima that `starts` finds.
People move by `tries` from their `mixtures`. The group moves by `funnels`, and takes the people
with it by `following` and `collapsing`. `proposals` fits all those to earlier draws, with the help
of `tuning`. `sampler` runs and records the chains, and `fit` does so until they agree.

`terms` turns the draws into what is reported, by way of `centres` and `contrasts`. `posterior` is
the result, which `sentences`, `report` and `netcdf` put into words, tables and a file.
`leaving_out` gives that file each person's log likelihood.
"""
