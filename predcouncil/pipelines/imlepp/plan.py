"""The plan of an experiment: its trials, and the trained models that they take as inputs."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from more_itertools import unique_everseen

from predcouncil.actors.graph import AnyTask, Task
from predcouncil.actors.roles import Sampler
from predcouncil.agents.imlepp import tasks as experiment
from predcouncil.schemas.council import Model
from predcouncil.schemas.failure import Failure
from predcouncil.schemas.imlepp import ExperimentPlan
from predcouncil.schemas.record import Record
from predcouncil.store.artifacts import ArtifactStore


def graph_tasks(trials: Sequence[experiment.Task], artifacts: ArtifactStore) -> list[AnyTask]:
    steps = _with_inputs(trials)
    missing = [step for step in steps if not artifacts.exists(step.key)]
    values = [value for step in missing for value in (*step.arguments, *step.options.values())]
    sampler = Sampler(
        next((value for value in values if isinstance(value, Model)), None),
        memory_gb=max((step.memory_gb for step in missing), default=1),
    )

    def result_of(step: experiment.Task) -> experiment.TaskResult:
        stored = artifacts.load_all(step.key)
        assert stored is not None, "a task is sent only once its inputs are stored"
        return stored

    def as_task(step: experiment.Task) -> AnyTask:
        inputs = [tasks[each.key] for each in step.inputs]
        return Task(sampler, step.key, None, lambda _: step.call(result_of), inputs, artifacts.save)

    tasks: dict[str, AnyTask] = {}
    for step in steps:
        tasks[step.key] = as_task(step)
    return [tasks[trial.key] for trial in trials]


def failures_of(steps: Iterable[experiment.Task], artifacts: ArtifactStore) -> Iterator[Failure]:
    """The steps that failed of themselves, and not because an input did."""
    for step in steps:
        if fault := artifacts.store.fault(step.key):
            yield from list(failures_of(step.inputs, artifacts)) or [
                Failure(item=step.name, cause=fault.cause)
            ]


def record_of(plan: experiment.Plan, request: experiment.ExperimentRequest[Record]) -> ExperimentPlan:
    """What a finished experiment needs in order to be reported again without torch."""
    checkpoints, seen = {}, Counter[str]()
    for step in _with_inputs(each for trials in plan.values() for trial in trials for each in trial.inputs):
        seen[step.name] += 1
        checkpoints[step.name if seen[step.name] == 1 else f"{step.name} ({seen[step.name]})"] = step.key
    return ExperimentPlan(
        settings=request.settings.model_dump(mode="json"),
        seeds=request.seeds,
        trials={condition: tuple(trial.key for trial in trials) for condition, trials in plan.items()},
        checkpoints=checkpoints,
        data_sets=tuple(sorted(request.data.asked)),
        data_stamp=request.data.stamp(),
    )


def _with_inputs(steps: Iterable[experiment.Task]) -> list[experiment.Task]:
    """The steps and all that they are built on, each once, inputs first."""
    every = [each for step in steps for each in (*_with_inputs(step.inputs), step)]
    return list(unique_everseen(every, key=lambda step: step.key))
