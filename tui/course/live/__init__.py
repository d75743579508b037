"""This package runs a live class, in which the students' terminals follow the lecturer's.

`address` and `wire` connect the accounts of one machine. `server` is the lecturer's end, and keeps
the class's `record`; `client` is a student's. `documents`, `stage` and `sketches` are what passes
between them. `lecturer`, `boards` and `student` are the screens.
"""
