"""Statistics that set IM-LEPP beside people."""
