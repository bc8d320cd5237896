"""Model runtimes behind one small interface."""
