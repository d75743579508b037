"""This package holds what the whole engine uses: errors, parameters, trials, files, compiling."""
