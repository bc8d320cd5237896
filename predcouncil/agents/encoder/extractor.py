"""The worker that turns stories into a model's features."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Protocol

import numpy as np

from predcouncil.files.brain.transcripts import Text
from predcouncil.schemas.array import Array
from predcouncil.schemas.council import Model
from predcouncil.schemas.sweep import Sweep, SweepModel, Variant


@dataclass(frozen=True)
class WordFeatures:
    # (word, feature)
    values: Array
    remark: str = ""


class _FeatureModel(Protocol):
    def activations(self, text: Text, layers: Sequence[int]) -> Array: ...


class WordFeatureExtractor:
    """Takes a story and a variant of the model, and returns word features for each layer."""

    def __init__(self, model: SweepModel, sweep: Sweep, weights: Model | None = None) -> None:
        self.model, self.sweep = model, sweep
        self.loaded: dict[bool, _FeatureModel] = {}
        self.load: Callable[[int | None], _FeatureModel]
        if model.is_circuit:
            from predcouncil.agents.cerebellum.features import CircuitModel

            self.load = partial(CircuitModel, Path(model.name))
        else:
            from predcouncil.agents.encoder.language import LanguageModel

            self.load = partial(LanguageModel, model, weights or model.weights)

    def __call__(self, shared: tuple[Text, Variant], layers: Sequence[int]) -> list[WordFeatures]:
        text, variant = shared
        untrained = variant == "untrained" or self.model.untrained
        if untrained not in self.loaded:
            # The actor's memory budget allows only one set of weights.
            self.loaded.clear()
            self.loaded[untrained] = self.load(self.sweep.seed if untrained else None)
        texts, remark = self._futures(text) if variant == "syntactic" else ([text], "")
        total = np.asarray(sum(self.loaded[untrained].activations(each, layers) for each in texts))
        return [WordFeatures(layer / len(texts), remark) for layer in total]

    def _futures(self, text: Text) -> tuple[list[Text], str]:
        """The story's syntax-preserving variants, over which X_syn averages, and a note for the report."""
        from predcouncil.agents.encoder.syntax import alternative_futures, load_parser

        forecast = self.sweep.forecast
        assert forecast, "only a forecast asks for syntax"
        futures = alternative_futures(text, load_parser(forecast.parser), forecast.futures, self.sweep.seed)
        return futures.texts, (
            f"in its alternative futures {futures.changed:.0%} of the words are new, and a second parse"
            f" gives {futures.confirmed:.0%} of all words their old tag, dependency and head."
        )
