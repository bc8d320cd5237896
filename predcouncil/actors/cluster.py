"""The nodes that a job can run on."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from predcouncil.actors.hardware import GB, Node, this_machine
from predcouncil.actors.session import on_cluster, ray_session


def visible_nodes() -> list[Node]:
    """The nodes that a job would run on. Starts nothing."""
    if not on_cluster():
        return [this_machine()]
    with ray_session():
        return live_nodes()


def live_nodes(known: Sequence[Node] = ()) -> list[Node]:
    """The nodes that take work now, the head first. One that Ray started with no CPUs takes none."""
    import ray
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    head = ray.get_runtime_context().get_node_id()
    resources = {
        node["NodeID"]: node["Resources"]
        for node in ray.nodes()
        if node["Alive"] and node["Resources"].get("CPU")
    }
    nodes = [node for node in known if node.id in resources]
    for id_ in sorted(resources.keys() - {node.id for node in known}):
        strategy = NodeAffinitySchedulingStrategy(id_, soft=False)
        gpus = int(resources[id_].get("GPU", 0))
        probe: Any = ray.remote(this_machine).options(num_cpus=0, scheduling_strategy=strategy)
        try:
            machine = this_machine(gpus) if id_ == head else ray.get(probe.remote(gpus))
        except ray.exceptions.RayError:
            continue
        nodes.append(
            replace(
                machine,
                id=id_,
                cores=max(1, int(resources[id_]["CPU"])),
                memory_gb=resources[id_].get("memory", 0) / GB,
                is_head=id_ == head,
            )
        )
    return sorted(nodes, key=lambda node: not node.is_head)
