"""The plan of a training run: segments of steps, each of which starts from the checkpoint before it."""

from functools import partial

from predcouncil.actors.graph import AnyTask, Plan, Task
from predcouncil.actors.roles import Trainer
from predcouncil.actors.work import Observer
from predcouncil.agents.training.dataset import PackedData
from predcouncil.agents.training.examples import shuffled
from predcouncil.agents.training.model_spec import ModelSpec
from predcouncil.agents.training.trainer import TrainingSegment, TrainingState
from predcouncil.pipelines.training.publish import publish
from predcouncil.schemas.artifacts import Arrays
from predcouncil.schemas.failure import Failure
from predcouncil.schemas.training import Progress, Training
from predcouncil.store.checkpoints import PROGRESS, Checkpoints

# A segment's examples travel in one message.
_MOST_BYTES = 4 * 2**30


def training_plan(
    title: str,
    checkpoints: Checkpoints,
    spec: ModelSpec,
    data: PackedData,
    observer: Observer,
    failures: list[Failure],
) -> Plan:
    """It ends at the first task that fails, which is added to `failures`."""
    settings, store = spec.settings, checkpoints.artifacts.store
    trainer = Trainer(spec, memory_gb=settings.memory_gb or spec.memory_gb(data.longest))
    observer.stage("steps", "Training steps")
    while True:
        progress = checkpoints.progress()
        step, start = progress.step, partial(_load_state, checkpoints, progress)
        checkpoints.prune(step)
        observer.progress("steps", step, settings.steps)
        task: AnyTask
        if checkpoints.owes_model(step):
            name, save = f"the model of step {step}", partial(checkpoints.write_model, step)
            task = Task(trainer, checkpoints.key("model", step), None, start, save=save)
        elif step < settings.steps:
            end = _segment_end(settings, data, step)
            name, segment = f"steps {step + 1} to {end}", _segment(settings, data, step, end)
            task = Task(
                trainer, checkpoints.key("state", end), segment, start, save=partial(_save_state, checkpoints)
            )
        else:
            return
        yield task
        if fault := store.fault(task.key):
            failures.append(Failure(item=name, cause=fault.cause))
            return
        publish(title, checkpoints)


def _segment_end(settings: Training, data: PackedData, step: int) -> int:
    step_bytes = settings.batch_size * settings.accumulate * data.longest * data.values.itemsize
    periods = filter(None, [settings.checkpoint_every, settings.keep_every])
    due = [step - step % period + period for period in periods]
    return min(settings.steps, step + max(1, _MOST_BYTES // step_bytes), *due)


def _segment(settings: Training, data: PackedData, step: int, end: int) -> TrainingSegment:
    size = settings.batch_size * settings.accumulate
    order = shuffled(len(data.training), step * size, end * size, settings.seed)
    steps = [data.examples(data.training[chosen]) for chosen in order.reshape(-1, size)]
    return TrainingSegment(steps, data.examples(data.held_out))


def _load_state(checkpoints: Checkpoints, progress: Progress, _segments: object) -> TrainingState:
    return TrainingState(
        progress, checkpoints.artifacts.load_all(checkpoints.key("state", progress.step)) or {}
    )


def _save_state(checkpoints: Checkpoints, state: TrainingState) -> Arrays:
    """It runs in the task's transaction, so the progress and the state change together."""
    checkpoints.artifacts.store.set_record(PROGRESS, state.progress)
    return checkpoints.artifacts.save(state.state)
