"""A run as a chain of units: each stretch of steps starts from the checkpoint that the last one left."""

from collections.abc import Callable
from functools import partial

from predcouncil.actors.coordinator import Coordinator
from predcouncil.actors.placement import Needs
from predcouncil.actors.work import Batch, Observer, Role
from predcouncil.agents.training.examples import shuffled
from predcouncil.agents.training.model_spec import ModelSpec
from predcouncil.agents.training.trainer import ModelTrainer, TrainingSegment, TrainingState
from predcouncil.pipelines.training.checkpoints import PROGRESS, Checkpoints
from predcouncil.pipelines.training.packing import PackedData
from predcouncil.schemas.artifacts import Arrays
from predcouncil.schemas.failure import Failure
from predcouncil.schemas.training import Progress

# A stretch's examples travel in one message.
_MOST_BYTES = 4 * 2**30


class _WithoutUnits(Observer):
    """The coordinator knows of one unit at a time, so its count would say nothing."""

    def __init__(self, observer: Observer) -> None:
        self.observer = observer

    def loading(self, role: str, node: str) -> None:
        self.observer.loading(role, node)

    def notice(self, message: str) -> None:
        self.observer.notice(message)


class Stretches:
    def __init__(
        self,
        checkpoints: Checkpoints,
        spec: ModelSpec,
        packed: PackedData,
        observer: Observer,
        on_checkpoint: Callable[[], object],
    ) -> None:
        self.checkpoints, self.packed, self.observer = checkpoints, packed, observer
        self.settings, self.shelf, self.on_checkpoint = spec.settings, checkpoints.shelf, on_checkpoint
        self.coordinator = Coordinator(self.shelf.store, _WithoutUnits(observer))
        memory = self.settings.memory_gb or spec.memory_gb(packed.longest)
        needs = partial(Needs, memory, "transformers", gpus=1)
        self.role = Role("training", partial(ModelTrainer, spec), needs, model=self.settings.weights)
        self.failures: list[Failure] = []

    def run(self) -> list[Failure]:
        self._submit_next()
        self.coordinator.run([self.role])
        return self.failures

    def _submit_next(self) -> None:
        progress = self.checkpoints.progress()
        step = progress.step
        self.checkpoints.prune(step)
        self.observer.progress("steps", step, self.settings.steps)
        start = partial(self._load, progress)
        if self.checkpoints.owes_model(step):
            key, keep = self.checkpoints.key("model", step), partial(self.checkpoints.write_model, step)
            then = partial(self._settled, key, f"the model of step {step}")
            self.coordinator.submit(Batch(self.role, {key: None}, start, keep, then))
        elif step < self.settings.steps:
            end = self._end_after(step)
            key = self.checkpoints.key("state", end)
            # A run that begins again finds the keys of states that have been pruned.
            self.shelf.forget_lost([key])
            then = partial(self._settled, key, f"steps {step + 1} to {end}")
            self.coordinator.submit(
                Batch(self.role, {key: self._stretch(step, end)}, start, self._keep, then)
            )

    def _settled(self, key: str, item: str) -> None:
        if fault := self.shelf.store.fault(key):
            self.failures.append(Failure(item=item, cause=fault.cause))
        else:
            self.on_checkpoint()
            self._submit_next()

    def _end_after(self, step: int) -> int:
        settings = self.settings
        step_bytes = (
            settings.batch_size * settings.accumulate * self.packed.longest * self.packed.values.itemsize
        )
        periods = filter(None, [settings.checkpoint_every, settings.keep_every])
        due = [step - step % period + period for period in periods]
        return min(settings.steps, step + max(1, _MOST_BYTES // step_bytes), *due)

    def _stretch(self, step: int, end: int) -> TrainingSegment:
        packed, size = self.packed, self.settings.batch_size * self.settings.accumulate
        order = shuffled(len(packed.training), step * size, end * size, self.settings.seed)
        steps = [packed.examples(packed.training[chosen]) for chosen in order.reshape(-1, size)]
        return TrainingSegment(steps, packed.examples(packed.held_out))

    def _load(self, progress: Progress) -> TrainingState:
        return TrainingState(
            progress, self.shelf.load_all(self.checkpoints.key("state", progress.step)) or {}
        )

    def _keep(self, checkpoint: TrainingState) -> Arrays:
        """Runs in the unit's transaction, so the progress and the state change together."""
        self.shelf.store.set_record(PROGRESS, checkpoint.progress)
        return self.shelf.keep(checkpoint.state)
