"""The coordinator: it hands a graph's tasks to actors, stores their results, and retries after a crash."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

from predcouncil.actors.graph import Batch, TaskGraph, Work
from predcouncil.actors.roles import AnyRole
from predcouncil.actors.session import ray_session, require_ray
from predcouncil.actors.work import Observer
from predcouncil.engines.registry import engine_of
from predcouncil.engines.server_address import address_of
from predcouncil.errors import CrashError, MemberError, StallError
from predcouncil.store.database import Store

if TYPE_CHECKING:
    from predcouncil.actors.pool import ActorPool
    from predcouncil.actors.replica import Replica

# How many crashes a task or a model's loading may cause before it is recorded as failed.
_TRIES = 3
# A first stall may be the fault of one paper, or of another member that kept the server busy.
_STALLS = 2
# How long a call may take before the job says what it waits for. Each time that it says so, this doubles.
_QUIET_SECONDS = 600
_QUIET_SECONDS_FOR_A_SERVER = 60


class Coordinator:
    """The store's only writer while a job runs. Ray starts only if some task is missing."""

    def __init__(self, store: Store, observer: Observer | None = None, roles: Iterable[AnyRole] = ()) -> None:
        self.observer = observer or Observer()
        self.graph = TaskGraph(store, self.observer, roles)
        self._load_crashes, self._stalls = Counter[AnyRole](), Counter[AnyRole]()
        # The servers that have stalled. Each is then given one batch at a time.
        self._stalled: set[str | None] = set()
        self._last_served: dict[str, AnyRole] = {}

    def run(self, work: Work = ()) -> None:
        """Do whatever is missing of `work`, and all that it leads to."""
        self.graph.add(work)
        with self.connected() as run:
            run()

    @contextmanager
    def connected(self) -> Iterator[Callable[[], None]]:
        """Connect to Ray, and refuse a role that fits nowhere. Yields the function that runs the graph."""
        if not self.graph.unfinished_roles():
            yield lambda: None
            return
        with ray_session():
            from predcouncil.actors.pool import ActorPool

            with ActorPool(self.graph, self.observer) as pool:
                yield partial(self._dispatch, pool)

    def _dispatch(self, pool: ActorPool) -> None:
        while self.graph.unfinished_roles():
            pool.scale()
            self._feed(pool)
            pool.load_ahead()
            finished = pool.wait()
            require_ray()
            for replica in pool.replicas:
                self._say_if_slow(replica)
            # They are stored together, because a commit takes longer than all else that a batch needs.
            if outcomes := dict(filter(None, [self._collect(pool, replica) for replica in finished])):
                self.graph.settle(outcomes)
            for role, cause in pool.broken.items():
                while self.graph.queues[role] and not pool.of(role):
                    self.graph.fail(self.graph.queues[role].popleft(), cause)

    def _feed(self, pool: ActorPool) -> None:
        queues = self.graph.queues
        active = Counter(each.node.id for each in pool.replicas if each.batch or queues[each.role])
        for replica in pool.replicas:
            if replica.is_idle and queues[replica.role] and self._has_turn(pool, replica.role):
                threads = max(1, replica.node.cores // active[replica.node.id])
                replica.send(queues[replica.role].popleft(), threads)

    def _has_turn(self, pool: ActorPool, role: AnyRole) -> bool:
        """A server may hold only one of its models at a time, so a member keeps it while it has work."""
        if not (role.model and (server := _server_of(role))):
            return True
        sharing = [each for each in pool.replicas if _server_of(each.role) == server]
        others = [each for each in sharing if each.role.model and each.role.model.model != role.model.model]
        if any(each.batch for each in (sharing if server in self._stalled else others)):
            return False
        last = self._last_served.get(server, role)
        if any(each.role is last and self.graph.queues[last] for each in others):
            return False
        self._last_served[server] = role
        return True

    def _say_if_slow(self, replica: Replica) -> None:
        if not replica.is_working:
            return
        server, waited = _server_of(replica.role), replica.seconds_waited
        if waited >= (_QUIET_SECONDS_FOR_A_SERVER if server else _QUIET_SECONDS) * 2**replica.reminders:
            replica.reminders += 1
            work = "a batch to finish" if replica.batch else "its model to download or load"
            what = f"the server at {server}" if server else work
            self.observer.notice(f"{replica.role.name}: waiting for {what} ({waited / 60:.0f} min).")

    def _collect(self, pool: ActorPool, replica: Replica) -> tuple[Batch, list[Any]] | None:
        """The replica's batch with its outcomes, if it has ended well."""
        batch = replica.batch
        try:
            outcome = replica.result()
        except StallError as error:
            assert batch, "a stall while loading is returned as a fault"
            self._handle_stall(pool, replica, batch, str(error))
        except MemberError as error:
            assert batch, "as above"
            self.graph.queues[replica.role].append(batch)
            pool.stop(replica)
            pool.broken[replica.role] = str(error)
            self.observer.notice(f"{replica.role.name} cannot be used: {error}")
        except CrashError as error:
            self._handle_crash(pool, replica, batch, str(error))
        else:
            if batch:
                self._stalls[replica.role] = 0
                return batch, outcome
            if outcome:
                pool.stop(replica)
                pool.broken[replica.role] = f"it could not be loaded: {outcome.cause}"
        return None

    def _handle_stall(self, pool: ActorPool, replica: Replica, batch: Batch, cause: str) -> None:
        """Send the batch to the back. A role that stalls again at once fails all that it has left."""
        role = replica.role
        self.graph.queues[role].append(batch)
        self._stalled |= {_server_of(role)} - {None}
        self._stalls[role] += 1
        if gives_up := self._stalls[role] >= _STALLS:
            pool.stop(replica)
            pool.broken[role] = cause
        self.observer.notice(f"{role.name}: {cause}. {'Giving up' if gives_up else 'Trying again'}.")

    def _handle_crash(self, pool: ActorPool, replica: Replica, batch: Batch | None, cause: str) -> None:
        """Ray can repeat a call but not split it. The last try is task by task: only the culprit fails."""
        role = replica.role
        pool.stop(replica)
        if node_is_lost := not pool.is_alive(replica.node):
            cause = "its node was lost"
        self.observer.notice(f"A worker for {role.name} died: {cause}")
        if not batch:
            self._load_crashes[role] += not node_is_lost
            if self._load_crashes[role] >= _TRIES:
                pool.broken[role] = f"it could not be loaded: {cause}"
        elif (crashes := batch.crashes + 1) == _TRIES:
            self.graph.fail(batch, f"its worker died {_TRIES} times: {cause}")
        else:
            parts = [[task] for task in batch.tasks] if crashes == _TRIES - 1 else [batch.tasks]
            self.graph.queues[role].extend(Batch(part, crashes) for part in parts)


def _server_of(role: AnyRole) -> str | None:
    return address_of(role.model) if role.model and engine_of(role.model).is_server else None
