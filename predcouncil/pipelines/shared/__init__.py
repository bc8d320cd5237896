"""What several jobs need. No job imports another."""
