"""This package fits each person on their own, by maximum likelihood or with a prior (MAP).

`problem` says what may vary, `search` finds the best values with `optimiser`, and `fit` judges
them with the help of `evidence` and `fixed_bias`. `report` makes the table and the warnings.
"""
