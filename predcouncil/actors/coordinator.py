"""The coordinator: it skips finished work, hands out the rest, and is the store's only writer."""

from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from predcouncil.actors.session import ray_session
from predcouncil.actors.work import Batch, Observer, Role
from predcouncil.schemas.names import readable
from predcouncil.store.database import Fault, Store

# How often a unit may see its actor die before it is recorded as failed.
TRIES = 3


@dataclass(frozen=True)
class Ticket:
    """A batch in a queue. `owed` holds the unsettled keys of the batch that it was split from."""

    batch: Batch
    owed: set[str]
    deaths: int = 0


class Coordinator:
    """Takes batches, then runs them. Ray starts only if something is missing."""

    def __init__(self, store: Store, observer: Observer) -> None:
        self.store = store
        self.observer = observer
        self.queues: dict[Role, deque[Ticket]] = {}
        self.done: Counter[Role] = Counter()
        self.total: Counter[Role] = Counter()

    def submit(self, batch: Batch) -> None:
        missing = {key: item for key, item in batch.units.items() if not self.store.has(key)}
        if not missing:
            batch.then()
            return
        ticket = Ticket(replace(batch, units=missing), set(missing))
        self.queues.setdefault(batch.role, deque()).append(ticket)
        self.total[batch.role] += len(missing)
        self._tell(batch.role)

    @property
    def has_work(self) -> bool:
        return any(self.queues.values())

    def run(self, roles: Sequence[Role]) -> None:
        """Do all work, and any that it leads to. Each of `roles` comes after those that it waits for."""
        with self.ready(roles) as run:
            run()

    @contextmanager
    def ready(self, roles: Sequence[Role]) -> Iterator[Callable[[], None]]:
        """The first half of `run`: connect, and refuse a role that fits nowhere. Yields the second half."""
        if not self.has_work:
            yield lambda: None
            return
        with ray_session():
            from predcouncil.actors.fleet import Fleet

            yield Fleet(self, roles).run

    def settle(self, ticket: Ticket, outcomes: Sequence[Any]) -> None:
        """Store a batch's results and faults, all or none."""
        batch = ticket.batch
        with self.store.transaction():
            for key, outcome in zip(batch.units, outcomes, strict=True):
                if isinstance(outcome, Fault):
                    self.store.save(key, outcome._replace(cause=readable(outcome.cause)))
                else:
                    self.store.save(key, batch.keep(outcome))
        self.done[batch.role] += len(batch.units)
        self._tell(batch.role)
        ticket.owed.difference_update(batch.units)
        if not ticket.owed:
            batch.then()

    def fail(self, ticket: Ticket, cause: str) -> None:
        self.settle(ticket, [Fault(cause, lasting=False)] * len(ticket.batch.units))

    def retry(self, ticket: Ticket, cause: str) -> None:
        """Requeue a batch whose actor died. Its last try is unit by unit, so only the culprit fails."""
        batch, deaths = ticket.batch, ticket.deaths + 1
        if deaths == TRIES:
            self.fail(ticket, f"its worker died {TRIES} times: {cause}")
            return
        parts = [dict([unit]) for unit in batch.units.items()] if deaths == TRIES - 1 else [batch.units]
        self.queues[batch.role].extend(
            Ticket(replace(batch, units=part), ticket.owed, deaths) for part in parts
        )

    def _tell(self, role: Role) -> None:
        self.observer.progress(role.name, self.done[role], self.total[role])
