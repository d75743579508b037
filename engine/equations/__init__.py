"""A learner's text, and all that is generated from it.

parse        text to a tree, refusing all that is not in the language
statements   the tree's meaning, with `expressions`, `tables` and `scope`. On unknowns this checks
             it and yields a `graph`; on numbers (`once`) it is one trial
lower        the graph to a program of single operations, in order
plain        a program as Python, for small jobs
native       a program as machine code through numba, with `emit` and `vectors`
spell        one trial's arithmetic, with the numbers filled in
portable     the tree as a stand-alone NumPy likelihood
"""
