"""Statistics as pure functions. Those that several jobs use lie here, and the rest under the job's name."""
