"""The base class of the workers that extract features from audio, with one set of weights at a time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from predcouncil.agents.speech.framing import Excerpt, LayerActivations, framing_of
from predcouncil.errors import UnitError
from predcouncil.schemas.council import Model
from predcouncil.schemas.sweep import SweepModel

if TYPE_CHECKING:
    from predcouncil.agents.speech.mel import LogMel
    from predcouncil.agents.speech.network import SpeechModel


class AudioFeatureExtractor:
    """Runs a speech model on audio. With no model, it computes a log-mel spectrogram."""

    def __init__(self, model: SweepModel | None, seed: int, weights: Model | None = None) -> None:
        # Imported now, so that the actor can set torch's thread count before the first batch.
        import torch  # noqa: F401

        self.model, self.seed, self.weights = model, seed, weights
        self._loaded: dict[bool, SpeechModel | LogMel] = {}

    def activations(
        self, excerpts: Sequence[Excerpt], layers: Sequence[int | None], *, untrained: bool
    ) -> Iterator[LayerActivations]:
        untrained |= bool(self.model and self.model.untrained)
        if untrained not in self._loaded:
            # The actor's memory budget allows only one set of weights.
            self._loaded.clear()
            self._loaded[untrained] = self._load(untrained)
        for activations in self._loaded[untrained].activations(excerpts, layers):
            if not activations.values.sum().isfinite():
                raise UnitError("the model gave activations that are not finite. Try `precision: float32`.")
            yield activations

    def _load(self, untrained: bool) -> SpeechModel | LogMel:
        if not (self.model and self.weights):
            from predcouncil.agents.speech.mel import LogMel

            return LogMel()
        from predcouncil.agents.speech.network import SpeechModel

        return SpeechModel(self.weights, framing_of(self.model), self.seed if untrained else None)
