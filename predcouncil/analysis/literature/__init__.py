"""Pure functions on the score array: consistency, geometry and null tests."""
