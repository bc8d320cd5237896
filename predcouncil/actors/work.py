"""What a job hands the coordinator: roles, and batches of units for them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from predcouncil.actors.placement import Needs
from predcouncil.schemas.council import Model

# Takes what a batch's units share and their items, and gives one result for each item.
Worker = Callable[[Any, Sequence[Any]], Sequence[Any]]


@dataclass(frozen=True, eq=False)
class Role:
    """A kind of worker. `build` runs in its actor; `needs` runs only if there may be work for it."""

    name: str
    build: Callable[[], Worker]
    needs: Callable[[], Needs]
    # The roles whose results may bring it more work. It stays loaded until they are done.
    after: tuple["Role", ...] = ()
    # The weights that it loads, so that the job can say what it has to download.
    model: Model | None = None


@dataclass(frozen=True)
class Batch:
    """Units that are cheaper together, such as all factors of one paper for one member."""

    role: Role
    units: Mapping[str, Any]
    # Called when the batch is sent, so that a long queue holds no papers in memory.
    shared: Callable[[], Any] = lambda: None
    # Turns a worker's result into the record to store, writing any large files that it names.
    keep: Callable[[Any], Any] = lambda result: result
    # Called once every unit is done or has failed. It may submit more batches.
    then: Callable[[], None] = lambda: None


class Observer:
    """Hears how a job is going. This one says nothing."""

    def progress(self, role: str, done: int, total: int) -> None: ...

    def loading(self, role: str, node: str) -> None: ...

    def notice(self, message: str) -> None: ...
