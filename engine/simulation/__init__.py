"""An experiment, and its runs, traces and sweeps."""
