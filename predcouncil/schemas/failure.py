"""An item that a job could not do. The job names it and goes on."""

from collections.abc import Iterator
from contextlib import contextmanager

from predcouncil.errors import InputError
from predcouncil.schemas.record import Record


class Failure(Record):
    item: str
    cause: str

    def __str__(self) -> str:
        return f"{self.item}: {self.cause}"


@contextmanager
def leaving_out(item: str, failures: list[Failure]) -> Iterator[None]:
    """Bad input ends the block, and is added to `failures`."""
    try:
        yield
    except InputError as error:
        failures.append(Failure(item=item, cause=str(error)))
