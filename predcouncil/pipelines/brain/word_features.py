"""Each story's features from a language model, extracted once for all who heard it."""

from collections.abc import Callable
from functools import cache

from predcouncil.actors.graph import AnyTask, Task
from predcouncil.actors.roles import Extractor
from predcouncil.agents.encoder.extractor import WordFeatures
from predcouncil.agents.encoder.fitter import control_features
from predcouncil.files.brain.runs import ScanRun
from predcouncil.files.brain.transcripts import Text
from predcouncil.schemas.array import Array
from predcouncil.schemas.artifacts import Arrays
from predcouncil.schemas.record import digest
from predcouncil.schemas.sweep import Block, Sweep, Variant
from predcouncil.store.artifacts import ArtifactStore

# Raised when a change in the code would give other features.
_VERSION = 1
# The passes through a model that a variant is made from. X_sem = X − X_syn. A plain control needs none.
_PASSES: dict[Variant, tuple[Variant, ...]] = {
    "trained": ("trained",),
    "untrained": ("untrained",),
    "syntactic": ("syntactic",),
    "semantic": ("trained", "syntactic"),
}


class WordFeatureTasks:
    def __init__(self, artifacts: ArtifactStore, sweep: Sweep) -> None:
        self.artifacts, self.sweep = artifacts, sweep
        self._roles: dict[str | None, Extractor] = {
            model.title: Extractor(model, sweep) for model in sweep.models if model.modality == "words"
        }
        # All layers of one pass share a payload, and so are extracted together.
        self._task, self._payload = cache(self._new_task), cache(_payload)

    def tasks(self, block: Block, run: ScanRun) -> list[AnyTask]:
        passes = _PASSES.get(block.variant, ())
        return [self._task(self._roles[block.model], each, block.layer, run.text) for each in passes]

    def features(self, block: Block, run: ScanRun) -> Array:
        """(word, feature)."""
        if not (tasks := self.tasks(block, run)):
            return control_features(block.variant, len(run.text.words))
        whole, *less = (self.artifacts.load(task.key, "values") for task in tasks)
        assert whole is not None, "a fit is sent only once its features are stored"
        return whole - less[0] if less else whole

    def _new_task(self, role: Extractor, variant: Variant, layer: int | None, text: Text) -> AnyTask:
        model, forecast = role.source, self.sweep.forecast
        extra = {"untrained"} if model.untrained else set()
        key = digest(
            "features",
            _VERSION,
            model.model_dump(include={"name", "revision", "context", "stride", "precision"} | extra),
            variant,
            layer,
            text.key,
            self.sweep.seed if variant != "trained" or model.untrained else None,
            (forecast.futures, forecast.parser) if forecast and variant == "syntactic" else None,
        )
        return Task(role, key, layer, self._payload(text, variant), save=self._save)

    def _save(self, result: WordFeatures) -> Arrays:
        return self.artifacts.save({"values": result.values}, result.remark)


def _payload(text: Text, variant: Variant) -> Callable[[object], tuple[Text, Variant]]:
    return lambda _layers: (text, variant)
