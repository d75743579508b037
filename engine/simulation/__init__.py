"""This package defines an experiment, and its runs, traces and sweeps."""
