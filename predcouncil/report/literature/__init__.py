"""The outputs of a map: its findings, tables and report page."""
