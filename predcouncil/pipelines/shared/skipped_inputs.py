"""Telling the user which of a job's inputs are bad, before any long work."""

from collections.abc import Sequence

from predcouncil.actors.work import Observer
from predcouncil.errors import InputError
from predcouncil.schemas.failure import Failure

_LISTED = 20


def announce(failures: Sequence[Failure], observer: Observer) -> None:
    for failure in failures:
        observer.notice(f"Left out: {failure}")


def nothing_left(message: str, failures: Sequence[Failure]) -> InputError:
    return InputError("\n  ".join([message, *map(str, failures[:_LISTED])]))
