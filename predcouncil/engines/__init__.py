"""Model runtimes behind one small interface. `registry.py` lists them."""
