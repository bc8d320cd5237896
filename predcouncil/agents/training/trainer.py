"""The worker that trains a model for a segment of steps. Each segment's state is passed in and returned."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
import torch.utils.deterministic
from more_itertools import chunked
from transformers.utils import logging

from predcouncil.agents.training.examples import Arrays
from predcouncil.agents.training.model_spec import ModelSpec
from predcouncil.agents.training.objective import Examples, weighted_mean
from predcouncil.engines.devices import best_device, is_bfloat16_cpu
from predcouncil.errors import UnitError
from predcouncil.schemas.training import Measures, Point, Progress, Training

_MOMENTS = ("step", "exp_avg", "exp_avg_sq")


@dataclass(frozen=True)
class TrainingState:
    """`state` is empty before the first step, and holds nothing of the optimiser after the last."""

    progress: Progress
    state: Arrays


@dataclass(frozen=True)
class TrainingSegment:
    """The examples of each step to take."""

    steps: Sequence[Examples]
    held_out: Examples


def learning_rate(settings: Training, done: int) -> float:
    """The learning rate: a linear warm-up from 0, then a linear decay to 0."""
    if done < settings.warmup_steps:
        return settings.learning_rate * done / settings.warmup_steps
    return settings.learning_rate * (settings.steps - done) / (settings.steps - settings.warmup_steps)


class ModelTrainer:
    """Takes a checkpoint. Returns the next checkpoint for a segment, or the model's files for None."""

    def __init__(self, spec: ModelSpec) -> None:
        logging.disable_progress_bar()
        # A debugging aid that comes with deterministic algorithms, and takes a quarter of a step's time.
        torch.utils.deterministic.fill_uninitialized_memory = False  # type: ignore[attr-defined]
        self.spec, self.settings, self.device = spec, spec.settings, best_device()
        self.matmul_dtype, self.built = _matmul_dtype(self.settings, self.device), False

    def __call__(
        self, start: TrainingState, segments: Sequence[TrainingSegment | None]
    ) -> list[TrainingState | dict[str, bytes]]:
        [segment] = segments
        if not (self.built and start.state):
            self._build()
        optimiser = self._restore(start.state)
        return [self._train(start.progress, segment, optimiser) if segment else self._files()]

    def _build(self) -> None:
        with self._seeded(0):
            self.objective = self.spec.build(self.matmul_dtype).to(self.device)
        self.weights = {
            name: each for name, each in self.objective.trainable_state().items() if each.requires_grad
        }
        self.built = True

    def _train(
        self, progress: Progress, segment: TrainingSegment, optimiser: torch.optim.Optimizer
    ) -> TrainingState:
        settings, step, recent = self.settings, progress.step, list(progress.recent)
        points = list(progress.points) or [self._point(0, [], segment.held_out)]
        for step, examples in enumerate(segment.steps, start=progress.step + 1):
            recent.append(self._step(step, examples, optimiser))
            if step % settings.evaluate_every == 0 or step == settings.steps:
                points.append(self._point(step, recent, segment.held_out))
                recent = []
        tensors = self.objective.trainable_state()
        if step < settings.steps:
            tensors |= {
                f"{name}/{moment}": value
                for name, weight in self.weights.items()
                for moment, value in optimiser.state[weight].items()
            }
        state = {name: tensor.detach().cpu().numpy() for name, tensor in tensors.items()}
        return TrainingState(Progress(step=step, points=tuple(points), recent=tuple(recent)), state)

    def _step(self, step: int, examples: Examples, optimiser: torch.optim.Optimizer) -> Measures:
        settings, parts = self.settings, []
        self.objective.train()
        with self._seeded(step):
            for batch in self._batches(examples):
                with self._precision():
                    loss, measures = self.objective.loss(batch, step)
                (loss / settings.accumulate).backward()
                parts.append(measures)
        norm = torch.nn.utils.clip_grad_norm_(self.weights.values(), settings.clip_norm or math.inf)
        measures = weighted_mean(parts)
        _require_finite(step, [norm.item(), *measures.values()])
        for group in optimiser.param_groups:
            group["lr"] = learning_rate(settings, step - 1)
        optimiser.step()
        optimiser.zero_grad()
        return measures

    @torch.no_grad()
    def _point(self, step: int, recent: Sequence[Measures], held_out: Examples) -> Point:
        self.objective.eval()
        # The same masks and negatives each time, so that the curve shows the model alone.
        with self._seeded(0), self._precision():
            measures = self.objective.measure(self._batches(held_out))
        _require_finite(step, list(measures.values()))
        return Point(step=step, training=weighted_mean(recent), held_out=measures)

    @torch.no_grad()
    def _restore(self, state: Arrays) -> torch.optim.Optimizer:
        settings, weights = self.settings, self.weights.values()
        # As in transformers' Trainer, biases and norms do not decay.
        groups = [
            {"params": [each for each in weights if each.ndim > 1], "weight_decay": settings.weight_decay},
            {"params": [each for each in weights if each.ndim <= 1], "weight_decay": 0},
        ]
        optimiser = torch.optim.AdamW(groups, betas=settings.betas, eps=settings.epsilon, fused=True)
        for name, tensor in self.objective.trainable_state().items() if state else ():
            tensor.copy_(torch.tensor(state[name]))
            if f"{name}/step" in state:
                optimiser.state[tensor] = {
                    moment: torch.tensor(state[f"{name}/{moment}"], device=self.device) for moment in _MOMENTS
                }
        return optimiser

    def _files(self) -> dict[str, bytes]:
        with TemporaryDirectory() as folder:
            self.objective.save(Path(folder))
            return {file.name: file.read_bytes() for file in Path(folder).iterdir()}

    def _batches(self, examples: Examples) -> list[Examples]:
        return list(chunked(examples, self.settings.batch_size))

    def _precision(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.matmul_dtype == torch.bfloat16)

    @contextmanager
    def _seeded(self, step: int) -> Iterator[None]:
        """Every draw depends on the seed and the step alone, so a checkpoint needs no generator's state."""
        seed = int(np.random.SeedSequence([self.settings.seed, step]).generate_state(1)[0])
        torch.manual_seed(seed)
        # transformers draws its masks from NumPy's global generator.
        np.random.seed(seed)
        # Threads would otherwise sum the gradient of an indexed tensor in the order in which they arrive.
        torch.use_deterministic_algorithms(self.device.type == "cpu")
        try:
            yield
        finally:
            torch.use_deterministic_algorithms(False)


def _matmul_dtype(settings: Training, device: torch.device) -> torch.dtype:
    """The dtype of matrix products: bfloat16 where the hardware supports it. Weights stay in float32."""
    native = is_bfloat16_cpu(device) or (
        device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    )
    halved = native if settings.precision == "auto" else settings.precision == "bfloat16"
    return torch.bfloat16 if halved else torch.float32


def _require_finite(step: int, values: Sequence[float]) -> None:
    if not all(map(math.isfinite, values)):
        raise UnitError(
            f"the loss or its gradient is not finite at step {step}."
            " Lower `learning_rate`, raise `warmup_steps`, or try `precision: float32`."
        )
