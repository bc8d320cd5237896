"""Pure functions on brain scores: the ceiling, tests, and choices made on other data."""
