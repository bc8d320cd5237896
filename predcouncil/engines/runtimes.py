"""Runtimes that are installed apart, and the command that brings each."""

from collections.abc import Iterator
from contextlib import contextmanager

from predcouncil.errors import InputError


@contextmanager
def importing(engine: str, install: str) -> Iterator[None]:
    """Turn a failed import into the command that mends it."""
    try:
        yield
    except ImportError as error:
        raise InputError(
            f"The {engine} engine cannot start ({error}). In predcouncil's folder, run: {install}"
        ) from error
