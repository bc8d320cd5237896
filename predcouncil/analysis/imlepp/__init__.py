"""Statistics for comparing IM-LEPP with human data."""
