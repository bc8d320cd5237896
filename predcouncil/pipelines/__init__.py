"""A package for each job: what to run, in which order, and what to write."""
