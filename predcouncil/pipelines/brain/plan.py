"""The plan of a sweep.

for each model and story:                       extract each layer's features
for each condition, subject and target chunk:   fit an encoding model on those features
"""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import chain

import numpy as np
from more_itertools import chunked, constrained_batches, map_reduce

from predcouncil.actors.graph import AnyTask, Task, Work
from predcouncil.actors.hardware import GB
from predcouncil.actors.roles import Fitter
from predcouncil.agents.encoder.fitter import Fit, FitDesign, FitInputs
from predcouncil.analysis.brain.conditions import conditions_of, mapped_of
from predcouncil.pipelines.brain.audio_features import AudioFeatureTasks
from predcouncil.pipelines.brain.cohorts import BATCH_VALUES, Cohort, TargetChunk, cohorts_of
from predcouncil.pipelines.brain.inputs import SweepInputs
from predcouncil.pipelines.brain.word_features import WordFeatureTasks
from predcouncil.schemas.array import Array
from predcouncil.schemas.record import digest
from predcouncil.schemas.sweep import Block, Condition, Modality

# Raised when a change in the code would give other scores.
_VERSION = 2
# The conditions that share one journey of the responses to a worker.
_BATCH_CONDITIONS = 8
# Python, torch, a batch's responses and its features.
_FITTER_GB = 1.2


class SweepPlan:
    def __init__(self, inputs: SweepInputs) -> None:
        self.artifacts, self.sweep = inputs.artifacts, inputs.sweep
        self.conditions, self.cohorts = conditions_of(self.sweep), cohorts_of(inputs)
        self.features: dict[Modality, WordFeatureTasks | AudioFeatureTasks] = {
            "words": WordFeatureTasks(self.artifacts, self.sweep),
            "audio": AudioFeatureTasks(self.artifacts, self.sweep),
        }
        self._fitter = Fitter(memory_gb=_FITTER_GB + max(map(self._solver_bytes, self.cohorts)) / GB)
        self._mapped, self._is_lone = set(mapped_of(self.sweep)), len(inputs.subjects) == 1
        self._block_key = cache(self._new_block_key)

    def work(self) -> Work:
        blocks = dict.fromkeys(block for condition in self.conditions for block in condition.blocks)
        # The untrained model comes last, so that each set of weights is loaded once.
        ordered = sorted(blocks, key=lambda block: block.variant == "untrained")
        features = [self._feature_tasks(cohort, [block]) for block in ordered for cohort in self.cohorts]
        by_model = map_reduce(self.conditions, lambda condition: (condition.modality, condition.names[1]))
        fits = [
            list(self._fit_tasks(cohort, conditions))
            for (modality, _), conditions in by_model.items()
            for cohort in self.cohorts
            if cohort.modality == modality
        ]
        return [features, fits]

    def key(self, cohort: Cohort, chunk: TargetChunk, condition: Condition) -> str:
        blocks = [self._block_key(cohort, block) for block in condition.blocks]
        is_whole = condition in self._mapped or len(chunk.sample) == len(chunk.targets)
        sample = chunk.sample_key if self.sweep.shifts and not is_whole else None
        return digest("fit", _VERSION, blocks, chunk.key, self._is_lone, sample)

    def _feature_tasks(self, cohort: Cohort, blocks: Sequence[Block]) -> list[AnyTask]:
        source, own = self.features[cohort.modality], [b for b in blocks if b.modality == cohort.modality]
        return [task for block in own for run in cohort.runs for task in source.tasks(block, run)]

    def _fit_tasks(self, cohort: Cohort, conditions: Sequence[Condition]) -> Iterator[AnyTask]:
        chunks = chain.from_iterable(cohort.chunks.values())
        packs = list(constrained_batches(chunks, BATCH_VALUES, get_len=TargetChunk.size, strict=False))
        # Conditions of one layer have their features in common, so they are sent together.
        ordered = sorted(conditions, key=lambda each: (each.blocks[-1].variant, each.blocks[-1].layer or 0))
        for group in chunked(ordered, _conditions_at_once(cohort.design)):
            inputs = {condition: self._feature_tasks(cohort, condition.blocks) for condition in group}
            for pack in packs:
                payload = partial(self._fit_inputs, cohort, pack)
                for condition, features in inputs.items():
                    for place, chunk in enumerate(pack):
                        key, fit = self.key(cohort, chunk, condition), self._fit(condition, chunk, place)
                        yield Task(self._fitter, key, fit, payload, features, self.artifacts.save)

    def _fit(self, condition: Condition, chunk: TargetChunk, place: int) -> Fit:
        shifted = np.arange(len(chunk.targets)) if condition in self._mapped else chunk.sample
        return Fit(condition, place, self._is_lone, shifted if self.sweep.shifts else None)

    def _new_block_key(self, cohort: Cohort, block: Block) -> str:
        features = [
            [task.key for task in self.features[block.modality].tasks(block, run)] for run in cohort.runs
        ]
        return digest(cohort.key, features, block.variant, block.distance, block.width)

    def _fit_inputs(self, cohort: Cohort, pack: Sequence[TargetChunk], fits: Sequence[Fit]) -> FitInputs:
        # Windows at all distances hold the same arrays, which then travel once.
        loaded: dict[Block, list[Array]] = {}
        features = {}
        for block in {block for fit in fits for block in fit.condition.blocks}:
            plain = block.model_copy(update={"distance": None, "width": 1})
            if plain not in loaded:
                loaded[plain] = [self.features[block.modality].features(plain, run) for run in cohort.runs]
            features[block] = loaded[plain]
        responses = {
            place: np.vstack(
                [self.artifacts.responses(run.scan, chunk.targets) for run in chunk.subject.runs]
            )
            for place, chunk in enumerate(pack)
            if any(fit.chunk == place for fit in fits)
        }
        keys = {block: self._block_key(cohort, block) for block in features}
        return FitInputs(cohort.design, keys, features, responses)

    def _solver_bytes(self, cohort: Cohort) -> int:
        design, volumes = cohort.design, len(cohort.design.run_of_volume)
        widths = [model.architecture.width for model in self.sweep.models if model.architecture]
        width = design.components or (max(widths) if cohort.modality == "audio" else volumes)
        axes = min(volumes, 2 * width * design.delays)
        # A solver holds about seven float32 (axis, volume) matrices, and takes thirty float64 ones to make.
        return axes * volumes * (_conditions_at_once(design) * len(design.folds) * 7 * 4 + 30 * 8)


def _conditions_at_once(design: FitDesign) -> int:
    return _BATCH_CONDITIONS if design.components else 1
