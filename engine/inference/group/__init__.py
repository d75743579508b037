"""This package fits a hierarchical model to a group of people, by Markov chain Monte Carlo.

`hierarchy` states the model, and `cohorts` says who is fitted with whom. `chains` holds the
sampler's moves, `kernels` their compiled arithmetic and `tuning` what shapes their proposals.
`sampler` runs and records the chains, and `fit` does so until they agree. `posterior` is the
result, which `report` puts into words, tables and files.
"""
