"""Map what a literature supports, with a council of local language models."""

__version__ = "0.1.0"
