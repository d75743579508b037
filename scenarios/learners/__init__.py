"""Learner files: finding, reading and writing them."""
