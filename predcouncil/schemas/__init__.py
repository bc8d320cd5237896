"""Records for everything that crosses a process or reaches disk."""
