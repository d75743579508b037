"""What the whole engine uses: errors, parameters, priors, trials, files and compiling."""
