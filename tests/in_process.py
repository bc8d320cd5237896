"""A job's tasks, run by the real workers in the test's own process, which saves starting Ray."""

from contextlib import contextmanager

from predcouncil.actors.actor import RoleActor
from predcouncil.actors.coordinator import Coordinator


def run_in_process(patch, *, on_load=None, on_batch=None, can_run=lambda role: True, last_first=False):
    """`on_batch` gets each batch's role, payload and items. The tasks of a role that cannot run fail."""

    def run(graph):
        actors = {}
        while role := next((each for each, queue in graph.queues.items() if queue), None):
            batch = graph.queues[role].pop() if last_first else graph.queues[role].popleft()
            if not can_run(role):
                graph.fail(batch, "no model in this test")
                continue
            if role not in actors:
                actors[role] = RoleActor(role.name, has_gpu=True)
                if on_load:
                    on_load(role)
                assert actors[role].load(role) is None
            payload, items = batch.arguments()
            if on_batch:
                on_batch(role, payload, items)
            graph.settle({batch: actors[role].run(payload, items, 1)})
        assert not graph.unfinished_roles()

    @contextmanager
    def connected(coordinator):
        for role in filter(can_run, coordinator.graph.unfinished_roles()):
            # A scripted model has no size to look up.
            if not (role.model and role.model.model.startswith("scripted/")):
                assert role.needs().memory_gb > 0
        yield lambda: run(coordinator.graph)

    patch.setattr(Coordinator, "connected", connected)
