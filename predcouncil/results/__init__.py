"""What the public functions return, and stored maps and sweeps as tables and plots."""
