"""This package turns files into trials, and says how it read them.

A file passes through these steps, which `reader.py` runs in order:

1. `opening.py` turns it into sheets, with `delimited.py` for text and `nested.py` for structs.
2. `columns.py` matches its headings to the task's columns, and `guessing.py` proposes others.
3. `selecting.py` keeps the rows that are trials, which `table.py` holds as arrays.
4. `people.py` finds who did each trial, and `order.py` sorts the trials and marks restarts.
5. The task decodes its own columns, with the help of `misses.py`, `codes.py` and `rewards.py`.
6. `joining.py` and `sessions.py` make one dataset of all the files, on a scale from `scales.py`.

Where a file can be read in two ways, a step raises a question from `questions.py`.
"""
