"""The pages and tables that users read."""
