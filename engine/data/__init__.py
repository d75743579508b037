"""This package turns files into trials in three stages, which `reader.py` runs.

1. `opening.py` turns a file into sheets: headings, and their cells.
2. Each function in `detectors` looks at a table, and returns a question or nothing.
3. A `Recipe` holds the user's answers. With it, `decoder.py` turns a sheet into trials, by the
   columns that the task declares. `joining.py` then makes one dataset of all the files.

A `TrialTable` never changes: each step returns a new one. Nothing here knows a task by name.
"""
