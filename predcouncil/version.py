"""The version of predcouncil."""

__version__ = "0.1.0"
