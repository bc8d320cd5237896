"""Which actors a job has at each moment.

Ray reserves memory and GPUs, and chooses among the nodes where they are free. This adds what Ray lacks:
models that do not fit together load in turn, and each loads once.
"""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from typing import Self

import ray

from predcouncil.actors.cluster import live_nodes
from predcouncil.actors.downloads import download
from predcouncil.actors.graph import TaskGraph
from predcouncil.actors.hardware import Node
from predcouncil.actors.placement import Claim, Needs, misfit, place, place_replica
from predcouncil.actors.replica import Replica
from predcouncil.actors.roles import AnyRole
from predcouncil.actors.session import on_cluster, require_ray
from predcouncil.actors.work import Observer
from predcouncil.errors import InputError, RayStoppedError

# Ray grants what is free within milliseconds. What it withholds for this long is another job's.
_RESERVATION_SECONDS = 10
# How often a cluster is asked which nodes have joined or left.
_NODE_SECONDS = 5


class ActorPool:
    def __init__(self, graph: TaskGraph, observer: Observer) -> None:
        self.graph, self.observer = graph, observer
        self.replicas: list[Replica] = []
        # The roles that cannot run, and why.
        self.broken: dict[AnyRole, str] = {}
        self._nodes, self._nodes_seen = live_nodes(), time.monotonic()
        self._node_numbers = {node.id: number for number, node in enumerate(self._nodes, start=1)}
        self._needs: Callable[[AnyRole], Needs] = cache(lambda role: role.needs())
        self._refusals: Counter[str] = Counter()
        self._said_waiting: set[AnyRole] = set()
        roles = graph.unfinished_roles()
        for role in roles:
            if cause := misfit(self._needs(role), self._nodes):
                raise InputError(f"{role.name} cannot run: {cause}.")
        download([role.model for role in roles if role.model], observer)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        # With Ray dead, each of these calls would wait for it.
        with suppress(RayStoppedError):
            require_ray()
            self.stop(*self.replicas)

    def of(self, role: AnyRole) -> list[Replica]:
        return [replica for replica in self.replicas if replica.role is role]

    def scale(self) -> None:
        """Stop the actors that will get no more work, and start those that queued work needs."""
        queues, unfinished = self.graph.queues, self.graph.unfinished_roles()
        self.stop(
            *(each for each in self.replicas if not (each.batch or self.graph.expects_batches(each.role)))
        )
        wanting = [role for role in unfinished if queues[role] and role not in self.broken]
        for role in wanting:
            if not self.of(role) and (self._is_fed(role) or not self.replicas):
                self._start(role, place)
        for role in sorted(wanting, key=lambda role: len(queues[role]), reverse=True):
            while 0 < len(self.of(role)) < len(queues[role]) and self._start(role, place_replica):
                pass

    def load_ahead(self) -> None:
        """Spare cores load the roles whose work is still to come."""
        cores = sum(node.cores for node in self._nodes)
        for role in self.graph.unfinished_roles():
            has_spare_core = cores > sum(each.is_working for each in self.replicas)
            is_wanted = self.graph.expects_batches(role) and role not in self.broken
            if has_spare_core and is_wanted and not self.of(role) and self._is_fed(role):
                self._start(role, place)

    def wait(self) -> list[Replica]:
        """The replicas whose batch or loading has ended, if there are any within a second."""
        if on_cluster() and time.monotonic() - self._nodes_seen > _NODE_SECONDS:
            self._update_nodes()
        if not (busy := {replica.call: replica for replica in self.replicas if replica.call}):
            self._make_room()
            return []
        ray.wait(list(busy), timeout=1)
        done = [busy[call] for call in ray.wait(list(busy), num_returns=len(busy), timeout=0)[0]]
        finished = [replica for replica in done if not replica.is_reserving]
        for replica in [each for each in self.replicas if each.is_reserving]:
            if replica in done:
                self._load(replica)
            elif replica.seconds_waited > _RESERVATION_SECONDS:
                self._withdraw(replica)
        return finished

    def stop(self, *replicas: Replica) -> None:
        for replica in replicas:
            replica.stop()
            self.replicas.remove(replica)

    def is_alive(self, node: Node) -> bool:
        self._update_nodes()
        return node in self._nodes

    def _update_nodes(self) -> None:
        before, self._nodes, self._nodes_seen = self._nodes, live_nodes(self._nodes), time.monotonic()
        for node in before:
            if node not in self._nodes:
                self.observer.notice(f"The cluster has lost {self._name_of(node)}.")

    def _name_of(self, node: Node) -> str:
        return f"node {self._node_numbers.setdefault(node.id, len(self._node_numbers) + 1)} ({node.name})"

    def _is_fed(self, role: AnyRole) -> bool:
        """A model that loaded ahead of the roles that feed it could take the memory that they need."""
        feeders = [other for other in self.graph.unfinished_roles() if isinstance(other, role.after)]
        return all(any(not each.is_reserving for each in self.of(other)) for other in feeders)

    def _start(
        self, role: AnyRole, placement: Callable[[Needs, Sequence[Node], Sequence[Claim]], list[Claim]]
    ) -> bool:
        claims = placement(self._needs(role), self._nodes, [replica.claim for replica in self.replicas])
        if claims:
            replica = Replica(role, sorted(claims, key=lambda claim: self._refusals[claim.node.id]))
            self.replicas.append(replica)
            # The next placement should know which node this one got.
            if ray.wait([replica.call], timeout=1)[0]:
                self._load(replica)
        return bool(claims)

    def _load(self, replica: Replica) -> None:
        replica.load()
        self._said_waiting.discard(replica.role)
        node = self._name_of(replica.node)
        self.observer.loading(replica.role.name, node if len(self._node_numbers) > 1 else "")

    def _withdraw(self, replica: Replica) -> None:
        """Give up a reservation that Ray has not granted. The next one tries other nodes first."""
        role = replica.role
        self.stop(replica)
        self._refusals.update(claim.node.id for claim in replica.claims)
        if self.is_alive(replica.node) and self.graph.queues[role] and not self.of(role):
            if role not in self._said_waiting:
                self._said_waiting.add(role)
                self.observer.notice(f"{role.name} is waiting for memory or a GPU that another job is using.")
            # Two jobs that each held idle actors could wait for each other for ever.
            if not any(each.is_working for each in self.replicas):
                self.stop(*(each for each in self.replicas if each.is_idle))

    def _make_room(self) -> None:
        """Nothing runs, yet work waits: idle actors are in the way, or a role's nodes were lost."""
        self.stop(*self.replicas)
        for role, queue in self.graph.queues.items():
            if queue and (cause := misfit(self._needs(role), self._nodes)):
                self.broken.setdefault(role, f"no node is left that could run it: {cause}")
