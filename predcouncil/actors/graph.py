"""The task graph: which tasks are missing, which of them can run, and what follows from each result.

A job describes its work as tasks. Where the next tasks depend on a result, it writes a plan: a generator
that yields work, and is resumed when all of that work has finished or failed.

    def plan(file):
        yield Task(reader, key, file.name, lambda _: file.read_bytes())
        paper = store.result(key, Paper)
        yield [Task(scorer, ...) for scorer in scorers]
"""

from __future__ import annotations

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Generator, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeAlias

from predcouncil.actors.roles import AnyRole, Item, Payload, Result, Role
from predcouncil.actors.work import Observer
from predcouncil.schemas.names import readable
from predcouncil.schemas.record import Record
from predcouncil.store.artifacts import ArtifactStore
from predcouncil.store.database import Fault, Store


@dataclass(slots=True, eq=False)
class Task(Generic[Payload, Item, Result]):
    """One result to compute. If its key is in the store, neither it nor its inputs are run for its sake."""

    role: Role[Payload, Item, Result]
    # A hash of everything that decides the result.
    key: str
    item: Item
    # Loads what the items need when they are sent, so that a long queue holds no papers in memory. Tasks that
    # are requested together and have the same `payload` object go to their actor as one batch.
    payload: Callable[[Sequence[Item]], Payload] | None = None
    # It runs once these are stored, and fails if one of them does.
    inputs: Sequence[AnyTask] = ()
    # Writes a result's large files, and returns the record that names them.
    save: Callable[[Result], Record] | None = None


AnyTask: TypeAlias = Task[Any, Any, Any]
# The parts of a sequence run side by side.
Work: TypeAlias = "AnyTask | Plan | Sequence[Work]"
Plan: TypeAlias = Generator[Work, None, None]


@dataclass(frozen=True, eq=False)
class Batch:
    tasks: Sequence[AnyTask]
    # How many actors have died while they ran it.
    crashes: int = 0

    @property
    def role(self) -> AnyRole:
        return self.tasks[0].role

    def arguments(self) -> tuple[Any, list[Any]]:
        """What the role's worker is called with."""
        items, payload = [task.item for task in self.tasks], self.tasks[0].payload
        return payload(items) if payload else None, items


@dataclass(slots=True)
class _Waiter:
    blocked: Batch | Plan
    remaining: int


class TaskGraph:
    """`roles` are those that a plan may need later, so that one which fits nowhere is refused at once."""

    def __init__(self, store: Store, observer: Observer, roles: Iterable[AnyRole] = ()) -> None:
        self.store, self.observer, self._artifacts = store, observer, ArtifactStore(store)
        # The batches whose inputs are stored.
        self.queues: dict[AnyRole, deque[Batch]] = {role: deque() for role in roles}
        # Each unfinished task, by its key, and each unfinished plan, with what waits for it.
        self._waiters: dict[str | Plan, list[_Waiter]] = {}
        self._unblocked: deque[Batch | Plan] = deque()
        self._failed: dict[str, Fault] = {}
        self._done, self._total = Counter[AnyRole](), Counter[AnyRole]()
        # How many of each role's batches wait for their inputs.
        self._blocked = Counter[AnyRole]()
        self._has_plans = False
        self._reported: dict[AnyRole, tuple[int, int, bool]] = {}

    def add(self, work: Work) -> None:
        self._request(work)
        self._advance()

    def settle(self, finished: Mapping[Batch, Sequence[Any]]) -> None:
        """Store a result or a `Fault` for each task, all or none, and release what waited for them."""
        with self.store.transaction():
            for batch, outcomes in finished.items():
                self._save(batch.tasks, outcomes)
        self._advance()

    def fail(self, batch: Batch, cause: str) -> None:
        self.settle({batch: [Fault(cause, lasting=False)] * len(batch.tasks)})

    def may_get_tasks(self, role: AnyRole) -> bool:
        """Whether a role that feeds it still has tasks."""
        feeders = (other for other in self._total if isinstance(other, role.after)) if role.after else ()
        return any(map(self._has_tasks, feeders))

    def expects_batches(self, role: AnyRole) -> bool:
        """Whether there is more for the role than the batches that its actors are running."""
        return bool(self.queues[role] or self._blocked[role]) or self.may_get_tasks(role)

    def unfinished_roles(self) -> list[AnyRole]:
        return [role for role in self.queues if self._has_tasks(role) or self.may_get_tasks(role)]

    def _has_tasks(self, role: AnyRole) -> bool:
        return self._done[role] < self._total[role]

    def _request(self, work: Work) -> set[str | Plan]:
        """Add what is missing of `work`. Returns the parts of it that are unfinished."""
        tasks, plans = [], []
        for each in _flattened(work):
            if isinstance(each, Task):
                tasks.append(each)
            else:
                plans.append(each)
        for plan in plans:
            if plan not in self._waiters:
                self._waiters[plan], self._has_plans = [], True
                self._unblocked.append(plan)
        for batch in self._missing(tasks):
            self.queues.setdefault(batch.role, deque())
            self._total[batch.role] += len(batch.tasks)
            self._blocked[batch.role] += 1
            self._wait(batch, self._unfinished(each for task in batch.tasks for each in task.inputs))
        return self._unfinished(tasks).union(plans)

    def _missing(self, tasks: list[AnyTask]) -> list[Batch]:
        """The tasks that are neither stored nor requested, and those of their inputs."""
        batches: dict[Hashable, list[AnyTask]] = defaultdict(list)
        stack, stored = tasks[::-1], set()
        while stack:
            task = stack.pop()
            if (key := task.key) in self._waiters or key in self._failed or key in stored:
                continue
            if self._artifacts.exists(key) if task.save else self.store.has(key):
                stored.add(key)
                continue
            self._waiters[key] = []
            batches[task.role, task.payload or key].append(task)
            stack += reversed(task.inputs)
        return list(map(Batch, batches.values()))

    def _unfinished(self, tasks: Iterable[AnyTask]) -> set[str | Plan]:
        return {task.key for task in tasks if task.key in self._waiters}

    def _wait(self, blocked: Batch | Plan, parts: set[str | Plan]) -> None:
        waiter = _Waiter(blocked, len(parts))
        for part in parts:
            self._waiters[part].append(waiter)
        if not parts:
            self._unblocked.append(blocked)

    def _finish(self, part: str | Plan) -> None:
        for waiter in self._waiters.pop(part):
            waiter.remaining -= 1
            if not waiter.remaining:
                self._unblocked.append(waiter.blocked)

    def _advance(self) -> None:
        while self._unblocked:
            if isinstance(unblocked := self._unblocked.popleft(), Batch):
                self._enqueue(unblocked)
            else:
                self._resume(unblocked)
        self._report_progress()

    def _resume(self, plan: Plan) -> None:
        # A job that is stopped finds each step of a plan either whole or not begun.
        with self.store.transaction():
            for work in plan:
                if unfinished := self._request(work):
                    self._wait(plan, unfinished)
                    return
        self._finish(plan)

    def _enqueue(self, batch: Batch) -> None:
        self._blocked[batch.role] -= 1
        faults = {task: fault for task in batch.tasks if self._failed and (fault := self._input_fault(task))}
        if faults:
            self._save(list(faults), list(faults.values()))
        if runnable := [task for task in batch.tasks if task not in faults]:
            self.queues[batch.role].append(Batch(runnable))

    def _input_fault(self, task: AnyTask) -> Fault | None:
        for each in task.inputs:
            if fault := self._failed.get(each.key):
                blame = "" if each.role is task.role else f"{each.role.name} failed: "
                return Fault(blame + fault.cause, lasting=False)
        return None

    def _save(self, tasks: Sequence[AnyTask], outcomes: Sequence[Any]) -> None:
        saved: dict[str, Record | Fault] = {}
        with self.store.transaction():
            for task, outcome in zip(tasks, outcomes, strict=True):
                if isinstance(outcome, Fault):
                    saved[task.key] = self._failed[task.key] = outcome._replace(cause=readable(outcome.cause))
                else:
                    saved[task.key] = task.save(outcome) if task.save else outcome
            self.store.save_all(saved)
        self._done[tasks[0].role] += len(tasks)
        for task in tasks:
            self._finish(task.key)

    def _report_progress(self) -> None:
        for role, total in self._total.items():
            state = self._done[role], total, not (self._has_plans and self.may_get_tasks(role))
            if role.activity and self._reported.get(role) != state:
                self._reported[role] = state
                self.observer.stage(role.name, role.activity, total_is_final=state[2])
                self.observer.progress(role.name, self._done[role], total)


def _flattened(work: Work) -> Iterator[AnyTask | Plan]:
    if isinstance(work, Task | Generator):
        yield work
    else:
        for part in work:
            yield from [part] if isinstance(part, Task) else _flattened(part)
