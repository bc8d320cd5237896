"""The coordinator's handle on one actor: its reservation, and the call that it is busy with."""

import time
from collections.abc import Sequence
from typing import Any

import ray
from ray.util.placement_group import placement_group, placement_group_table, remove_placement_group
from ray.util.scheduling_strategies import PlacementGroupSchedulingStrategy

from predcouncil.actors.actor import RoleActor, fault_of
from predcouncil.actors.graph import Batch
from predcouncil.actors.hardware import GB, Node
from predcouncil.actors.placement import Claim
from predcouncil.actors.roles import AnyRole
from predcouncil.errors import CrashError, MemberError, StallError


class Replica:
    """It is first reserving, then loading, and then either idle or running a batch."""

    def __init__(self, role: AnyRole, claims: Sequence[Claim]) -> None:
        """Ask Ray for the first claim, on any of the nodes that offer the same."""
        self.role, self.claim = role, claims[0]
        self.claims = [each for each in claims if _bundle(each) == _bundle(self.claim)]
        nodes = ",".join(each.node.id for each in self.claims)
        self._group = placement_group(
            [_bundle(self.claim)], bundle_label_selector=[{"ray.io/node-id": f"in({nodes})"}]
        )
        self._actor: Any = None
        self.call: Any = None
        self.batch: Batch | None = None
        # How often the job has said that it waits. Counted over all calls, so a slow model is no nuisance.
        self.reminders = 0
        self._begin(self._group.ready())

    @property
    def node(self) -> Node:
        return self.claim.node

    @property
    def is_reserving(self) -> bool:
        return self._actor is None

    @property
    def is_idle(self) -> bool:
        return self.call is None

    @property
    def is_working(self) -> bool:
        return not (self.is_reserving or self.is_idle)

    @property
    def seconds_waited(self) -> float:
        return time.monotonic() - self._since

    def load(self) -> None:
        """Start the actor, once Ray has granted the reservation."""
        granted = placement_group_table(self._group)["bundles_to_node_id"][0]
        self.claim = next((each for each in self.claims if each.node.id == granted), self.claim)
        named: Any = ray.remote(type(type(self.role).__name__, (RoleActor,), {}))
        # Cores are shared out batch by batch, so an actor that waits for work reserves none.
        self._actor = named.options(
            num_cpus=0,
            num_gpus=self.claim.gpus,
            memory=_bundle(self.claim)["memory"],
            scheduling_strategy=PlacementGroupSchedulingStrategy(self._group, 0),
        ).remote(self.role.name, has_gpu=bool(self.claim.gpus))
        self._begin(self._actor.load.remote(self.role))

    def send(self, batch: Batch, threads: int) -> None:
        self.batch = batch
        self._begin(self._actor.run.remote(*batch.arguments(), threads))

    def result(self) -> Any:
        """What the finished call returned. It raises `StallError`, `MemberError` or `CrashError`."""
        call, self.call, self.batch = self.call, None, None
        try:
            return ray.get(call)
        except ray.exceptions.RayError as error:
            # What an actor raises arrives as one of Ray's errors and as its own kind, both at once.
            kind = next((each for each in (StallError, MemberError) if isinstance(error, each)), CrashError)
            raise kind(_cause_of(error)) from error

    def stop(self) -> None:
        if self._actor:
            ray.kill(self._actor)
        remove_placement_group(self._group)

    def _begin(self, call: Any) -> None:
        self.call = call
        self._since = time.monotonic()


def _bundle(claim: Claim) -> dict[str, float]:
    return {"memory": int(claim.memory_gb * GB)} | ({"GPU": claim.gpus} if claim.gpus else {})


def _cause_of(error: Exception) -> str:
    """Ray's own account opens with a line that names no cause, and with indented lines of identifiers."""
    if isinstance(error, ray.exceptions.OutOfMemoryError):
        return "its node ran out of memory"
    if isinstance(error, ray.exceptions.ActorUnavailableError):
        return "it stopped answering"
    if isinstance(error, ray.exceptions.RayTaskError):
        return fault_of(error.cause).cause
    if "SYSTEM_ERROR" in str(error):
        return "its process died by a crash or a kill, most often for lack of memory"
    return " ".join(line for line in str(error).splitlines() if not line.startswith("\t"))
