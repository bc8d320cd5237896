"""A plan's tasks, each handed to a sampler actor as soon as its inputs are stored."""

from collections.abc import Iterable, Iterator
from functools import partial

from predcouncil.actors.coordinator import Coordinator
from predcouncil.actors.placement import Needs
from predcouncil.actors.work import Batch, Role
from predcouncil.agents.imlepp.tasks import Stored, Task, sampler
from predcouncil.pipelines.shared.shelf import Shelf
from predcouncil.schemas.council import Model
from predcouncil.schemas.failure import Failure


def with_inputs(tasks: Iterable[Task]) -> Iterator[Task]:
    """The tasks and all that they are built on, inputs first."""
    for task in tasks:
        yield from with_inputs(task.inputs)
        yield task


class Sampling:
    def __init__(self, coordinator: Coordinator, shelf: Shelf, trials: Iterable[Task]) -> None:
        self.coordinator, self.shelf = coordinator, shelf
        self.missing = {task.key: task for task in self._missing(trials)}
        self.unsent = dict(self.missing)
        tasks = self.missing.values()
        memory = max((task.memory_gb for task in tasks), default=0)
        values = [value for task in tasks for value in (*task.arguments, *task.options.values())]
        model = next((value for value in values if isinstance(value, Model)), None)
        self.role = Role(
            "samplers", sampler, partial(Needs, memory, gpus=1, single_threaded=True), model=model
        )

    def run(self) -> list[Failure]:
        """The tasks that failed. What is built on them is left undone."""
        self._submit_ready()
        self.coordinator.run([self.role])
        faults = [(task, self.shelf.store.fault(key)) for key, task in self.missing.items()]
        failures = [Failure(item=task.name, cause=fault.cause) for task, fault in faults if fault]
        return list(dict.fromkeys(failures))

    def _missing(self, tasks: Iterable[Task]) -> Iterator[Task]:
        for task in tasks:
            if not self.shelf.stored(task.key):
                yield from self._missing(task.inputs)
                yield task

    def _submit_ready(self) -> None:
        for key, task in list(self.unsent.items()):
            if all(self.shelf.store.has(each.key) for each in task.inputs):
                del self.unsent[key]
                call = partial(task.call, self._result)
                self.coordinator.submit(
                    Batch(self.role, {key: None}, call, self.shelf.keep, self._submit_ready)
                )

    def _result(self, task: Task) -> Stored:
        stored = self.shelf.load_all(task.key)
        assert stored is not None, "a task is sent only once its inputs are stored"
        return stored
