"""IM-LEPP's reports: one module for each experiment, which turns its trials' results into verdicts."""
