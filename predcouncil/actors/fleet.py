"""The live actors of a job: which to start, feed and retire."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import ray

from predcouncil.actors.coordinator import TRIES, Coordinator, Ticket
from predcouncil.actors.downloads import download
from predcouncil.actors.host import cause_of, live_nodes, start_host
from predcouncil.actors.placement import Claim, misfit, place, place_replica
from predcouncil.actors.session import require_ray
from predcouncil.engines.server_address import address_of
from predcouncil.errors import InputError, RayStoppedError, StallError

if TYPE_CHECKING:
    from predcouncil.actors.work import Role

# How long a call may take before the job says what it waits for. Each time that it says so, this doubles.
_QUIET_SECONDS = 600
_QUIET_SECONDS_FOR_A_SERVER = 60
# A first stall may be the fault of one paper, or of another member that kept the server busy.
_STALLS = 2


@dataclass(eq=False)
class _Replica:
    role: Role
    claim: Claim
    actor: Any
    # The call that it is busy with: loading, or else `ticket`.
    call: Any = None
    ticket: Ticket | None = None
    since: float = field(default_factory=time.monotonic)
    # How often the job has said that it waits. Counted over all calls, so that a slow model is no nuisance.
    reminders: int = 0


class Fleet:
    def __init__(self, coordinator: Coordinator, roles: Sequence[Role]) -> None:
        self.coordinator = coordinator
        self.roles = roles
        self.replicas: list[_Replica] = []
        self.broken: dict[Role, str] = {}
        self.load_deaths: Counter[Role] = Counter()
        self.stalls: Counter[Role] = Counter()
        # The servers that have stalled. Each is then given one batch at a time.
        self.stalled: set[str] = set()
        self.nodes = live_nodes()
        self.needs = {role: role.needs() for role in self._unfinished()}
        for role, needs in self.needs.items():
            if cause := misfit(needs, self.nodes):
                raise InputError(f"{role.name} cannot run: {cause}.")
        download([role.model for role in self.needs if role.model], coordinator.observer)

    def run(self) -> None:
        try:
            while unfinished := self._unfinished():
                self._retire_finished(unfinished)
                self._start(unfinished)
                self._feed()
                self._load_ahead(unfinished)
                if busy := {replica.call: replica for replica in self.replicas if replica.call}:
                    self._collect(self._wait(busy))
                else:
                    self._make_room()
                self._fail_broken()
        finally:
            # With Ray dead, each of these calls would wait for it.
            with suppress(RayStoppedError):
                require_ray()
                for replica in list(self.replicas):
                    self._retire(replica)

    def _wait(self, busy: Mapping[Any, _Replica]) -> _Replica:
        while True:
            done, _ = ray.wait(list(busy), timeout=1)
            require_ray()
            for replica in busy.values():
                self._remind(replica)
            if done:
                return busy[done[0]]

    def _remind(self, replica: _Replica) -> None:
        server, waited = _server_of(replica.role), time.monotonic() - replica.since
        if waited >= (_QUIET_SECONDS_FOR_A_SERVER if server else _QUIET_SECONDS) * 2**replica.reminders:
            replica.reminders += 1
            task = "finish a batch" if replica.ticket else "download or load its model"
            what = f"the server at {server}" if server else f"node {replica.claim.node.id[:8]} to {task}"
            notice = f"{replica.role.name}: waiting for {what} ({waited / 60:.0f} min)."
            self.coordinator.observer.notice(notice)

    def _waiting(self, role: Role) -> int:
        return len(self.coordinator.queues.get(role, ()))

    def _of(self, role: Role) -> list[_Replica]:
        return [replica for replica in self.replicas if replica.role is role]

    def _unfinished(self) -> list[Role]:
        """The roles that have work, or may yet get some."""
        unfinished: list[Role] = []
        for role in self.roles:
            working = self._waiting(role) or any(replica.ticket for replica in self._of(role))
            if working or any(earlier in unfinished for earlier in role.after):
                unfinished.append(role)
        return unfinished

    def _retire_finished(self, unfinished: Sequence[Role]) -> None:
        for replica in list(self.replicas):
            role = replica.role
            more_to_come = self._waiting(role) or any(earlier in unfinished for earlier in role.after)
            if not replica.ticket and not more_to_come:
                self._retire(replica)

    def _start(self, unfinished: Sequence[Role]) -> None:
        wanting = [role for role in unfinished if self._waiting(role) and role not in self.broken]
        for role in wanting:
            if not self._of(role) and (self._is_fed(role, unfinished) or not self.replicas):
                self._launch(role, place(self.needs[role], self.nodes, self._claims()))
        for role in sorted(wanting, key=self._waiting, reverse=True):
            while 0 < len(self._of(role)) < self._waiting(role):
                if not self._launch(role, place_replica(self.needs[role], self.nodes, self._claims())):
                    break

    def _load_ahead(self, unfinished: Sequence[Role]) -> None:
        """Spare cores load the roles whose work is still to come."""
        for role in unfinished:
            spare = sum(node.cores for node in self.nodes) > sum(bool(each.call) for each in self.replicas)
            if spare and not self._of(role) and role not in self.broken and self._is_fed(role, unfinished):
                self._launch(role, place(self.needs[role], self.nodes, self._claims()))

    def _is_fed(self, role: Role, unfinished: Sequence[Role]) -> bool:
        """A model that loaded ahead of the roles that feed it could take the memory that they need."""
        return all(self._of(earlier) for earlier in role.after if earlier in unfinished)

    def _claims(self) -> list[Claim]:
        return [replica.claim for replica in self.replicas]

    def _launch(self, role: Role, claim: Claim | None) -> bool:
        if claim is None:
            return False
        actor = start_host(claim)
        self.replicas.append(_Replica(role, claim, actor, actor.load.remote(role.build)))
        self.coordinator.observer.loading(role.name, claim.node.id)
        return True

    def _feed(self) -> None:
        active = Counter(
            each.claim.node.id for each in self.replicas if each.ticket or self._waiting(each.role)
        )
        for replica in self.replicas:
            if not replica.call and self._waiting(replica.role) and self._has_turn(replica.role):
                replica.since = time.monotonic()
                replica.ticket = self.coordinator.queues[replica.role].popleft()
                batch, node = replica.ticket.batch, replica.claim.node
                threads = max(1, node.cores // active[node.id])
                replica.call = replica.actor.run.remote(batch.shared(), list(batch.units.values()), threads)

    def _has_turn(self, role: Role) -> bool:
        server = _server_of(role)
        return server not in self.stalled or not any(
            each.ticket and _server_of(each.role) == server for each in self.replicas
        )

    def _collect(self, replica: _Replica) -> None:
        call, ticket = replica.call, replica.ticket
        replica.call = replica.ticket = None
        try:
            outcome = ray.get(call)
        except ray.exceptions.RayError as error:
            # What an actor raises arrives as one of Ray's errors and as its own kind, both at once.
            if ticket and isinstance(error, StallError):
                self._put_off(replica, ticket, cause_of(error))
            else:
                self._bury(replica, ticket, cause_of(error))
            return
        if ticket:
            self.stalls[replica.role] = 0
            self.coordinator.settle(ticket, outcome)
        elif outcome:
            self._retire(replica)
            self._give_up(replica, outcome.cause)

    def _put_off(self, replica: _Replica, ticket: Ticket, cause: str) -> None:
        """Send a stalled batch to the back. A role that stalls again at once fails all that it has left."""
        role = replica.role
        self.coordinator.queues[role].append(ticket)
        self.stalled.add(_server_of(role) or "")
        self.stalls[role] += 1
        if gives_up := self.stalls[role] >= _STALLS:
            self._retire(replica)
            self.broken[role] = cause
        step = "Giving up" if gives_up else "Trying again"
        self.coordinator.observer.notice(f"{role.name}: {cause}. {step}.")

    def _bury(self, replica: _Replica, ticket: Ticket | None, cause: str) -> None:
        self._retire(replica)
        self.nodes = live_nodes(self.nodes)
        if replica.claim.node not in self.nodes:
            cause = f"its node, {replica.claim.node.id[:8]}, was lost"
        self.coordinator.observer.notice(f"A worker for {replica.role.name} died: {cause}")
        if ticket:
            self.coordinator.retry(ticket, cause)
        elif replica.claim.node in self.nodes:
            self.load_deaths[replica.role] += 1
            if self.load_deaths[replica.role] >= TRIES:
                self._give_up(replica, cause)

    def _give_up(self, replica: _Replica, cause: str) -> None:
        self.broken[replica.role] = f"it could not be loaded: {cause}"

    def _make_room(self) -> None:
        """Nothing runs, yet work waits: a lost node left its role without room."""
        for replica in list(self.replicas):
            self._retire(replica)
        for role in self.roles:
            if self._waiting(role) and misfit(self.needs[role], self.nodes):
                self.broken[role] = "every node that could run it was lost"

    def _fail_broken(self) -> None:
        for role, cause in self.broken.items():
            while self._waiting(role) and not self._of(role):
                self.coordinator.fail(self.coordinator.queues[role].popleft(), cause)

    def _retire(self, replica: _Replica) -> None:
        ray.kill(replica.actor)
        self.replicas.remove(replica)


def _server_of(role: Role) -> str | None:
    return address_of(role.model) if role.model and role.model.engine == "server" else None
