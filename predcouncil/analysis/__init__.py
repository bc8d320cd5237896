"""Statistics as pure functions. Shared ones are here, and the rest are in a package for each job."""
