"""A detector looks at a table, and returns a question or nothing. It changes nothing.

Each module has the detectors for one step of reading, and `reader.py` says when they run. They go
by a column's values. A heading may add to a suspicion or excuse a column, and no more.
"""
