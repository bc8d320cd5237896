"""A brain sweep: from scans and words to scores, maps and a report."""
