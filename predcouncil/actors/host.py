"""The Ray actor that hosts a role's worker, and the view of the cluster that places it."""

import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from predcouncil.actors.placement import GB, Claim, Node, this_machine
from predcouncil.actors.session import settle_in
from predcouncil.actors.work import Worker
from predcouncil.errors import InputError, StallError, UnitError
from predcouncil.store.database import Fault


class Host:
    def __init__(self) -> None:
        # Before `load`, whose argument may import libraries that read these settings once.
        settle_in()
        # Actors share cores, so a thread that waits for its team must soon stop spinning.
        os.environ.setdefault("GOMP_SPINCOUNT", "5000")

    def load(self, build: Callable[[], Worker]) -> Fault | None:
        try:
            self._worker = build()
        except Exception as error:  # noqa: BLE001 (the job names the cause, and its other roles go on)
            return _fault(error)
        return None

    def run(self, shared: Any, items: Sequence[Any], threads: int) -> list[Any]:
        """A result or a fault for each item. One bad item does not fail the others."""
        if torch := sys.modules.get("torch"):
            torch.set_num_threads(threads)
        try:
            return list(self._worker(shared, items))
        except StallError:
            raise
        except Exception as error:  # noqa: BLE001 (as above)
            if len(items) == 1:
                return [_fault(error)]
        return [outcome for item in items for outcome in self.run(shared, [item], threads)]


def _fault(error: BaseException) -> Fault:
    if isinstance(error, UnitError | InputError):
        return Fault(str(error), lasting=isinstance(error, UnitError))
    return Fault(f"{type(error).__name__}: {error}", lasting=False)


def cause_of(error: Exception) -> str:
    """Ray's own account opens with a line that names no cause, and with indented lines of identifiers."""
    if isinstance(error, ray.exceptions.OutOfMemoryError):
        return "its node ran out of memory"
    if isinstance(error, ray.exceptions.ActorUnavailableError):
        return "it stopped answering"
    if isinstance(error, ray.exceptions.RayTaskError):
        return _fault(error.cause).cause
    if "SYSTEM_ERROR" in str(error):
        return "its process died by a crash or a kill, most often for lack of memory"
    return " ".join(line for line in str(error).splitlines() if not line.startswith("\t"))


def start_host(claim: Claim) -> Any:
    # Cores are shared out batch by batch, so an actor that waits for work reserves none.
    return (
        ray.remote(Host)
        .options(
            num_cpus=0,
            num_gpus=claim.gpus,
            memory=int(claim.memory_gb * GB),
            scheduling_strategy=NodeAffinitySchedulingStrategy(claim.node.id, soft=False),
        )
        .remote()
    )


def live_nodes(known: Sequence[Node] = ()) -> list[Node]:
    """The nodes that take work now. One that Ray started with no CPUs takes none."""
    head = ray.get_runtime_context().get_node_id()
    resources = {
        node["NodeID"]: node["Resources"]
        for node in ray.nodes()
        if node["Alive"] and node["Resources"].get("CPU")
    }
    nodes = [node for node in known if node.id in resources]
    for id_ in sorted(resources.keys() - {node.id for node in known}):
        strategy = NodeAffinitySchedulingStrategy(id_, soft=False)
        probe = ray.remote(this_machine).options(num_cpus=0, scheduling_strategy=strategy)
        try:
            machine = this_machine() if id_ == head else ray.get(probe.remote())
        except ray.exceptions.RayError:
            continue
        nodes.append(
            replace(
                machine,
                id=id_,
                cores=max(1, int(resources[id_]["CPU"])),
                memory_gb=resources[id_].get("memory", 0) / GB,
                gpus=min(int(resources[id_].get("GPU", 0)), machine.gpus),
                is_head=id_ == head,
            )
        )
    return nodes
