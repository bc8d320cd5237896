"""One file per job: what to run, in which order, and what to write."""
