"""The live actors of a job: which to start, feed and retire."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import ray

from predcouncil.actors.coordinator import TRIES, Coordinator, Ticket
from predcouncil.actors.downloads import download
from predcouncil.actors.host import live_nodes, start_host
from predcouncil.actors.placement import Claim, misfit, place, place_replica
from predcouncil.errors import InputError

if TYPE_CHECKING:
    from predcouncil.actors.work import Role


@dataclass(eq=False)
class _Replica:
    role: Role
    claim: Claim
    actor: Any
    # The call that it is busy with: loading, or else `ticket`.
    call: Any = None
    ticket: Ticket | None = None


class Fleet:
    def __init__(self, coordinator: Coordinator, roles: Sequence[Role]) -> None:
        self.coordinator = coordinator
        self.roles = roles
        self.replicas: list[_Replica] = []
        self.broken: dict[Role, str] = {}
        self.load_deaths: Counter[Role] = Counter()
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
                    [call], _ = ray.wait(list(busy))
                    self._collect(busy[call])
                else:
                    self._make_room()
                self._fail_broken()
        finally:
            for replica in list(self.replicas):
                self._retire(replica)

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
            if not replica.call and self._waiting(replica.role):
                replica.ticket = self.coordinator.queues[replica.role].popleft()
                batch, node = replica.ticket.batch, replica.claim.node
                threads = max(1, node.cores // active[node.id])
                replica.call = replica.actor.run.remote(batch.shared(), list(batch.units.values()), threads)

    def _collect(self, replica: _Replica) -> None:
        call, ticket = replica.call, replica.ticket
        replica.call = replica.ticket = None
        try:
            outcome = ray.get(call)
        except ray.exceptions.RayError as error:
            self._bury(replica, ticket, str(error).strip().partition("\n")[0])
            return
        if ticket:
            self.coordinator.settle(ticket, outcome)
        elif outcome:
            self._retire(replica)
            self._give_up(replica, outcome.cause)

    def _bury(self, replica: _Replica, ticket: Ticket | None, cause: str) -> None:
        self._retire(replica)
        self.nodes = live_nodes(self.nodes)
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
            if self._waiting(role) and (cause := misfit(self.needs[role], self.nodes)):
                self.broken[role] = cause

    def _fail_broken(self) -> None:
        for role, cause in self.broken.items():
            while self._waiting(role) and not self._of(role):
                self.coordinator.fail(self.coordinator.queues[role].popleft(), cause)

    def _retire(self, replica: _Replica) -> None:
        ray.kill(replica.actor)
        self.replicas.remove(replica)
