"""Extract a trained circuit's activations for each word of a story, as features for a brain sweep."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from predcouncil.agents.cerebellum.checkpoint import read_checkpoint
from predcouncil.agents.cerebellum.circuit import pack, recurrent_granules, word_drive
from predcouncil.agents.cerebellum.prediction import Circuit
from predcouncil.agents.cerebellum.text import MAX_SENTENCE_WORDS, encode_sentences
from predcouncil.errors import UnitError
from predcouncil.files import corpus
from predcouncil.files.brain.transcripts import Text
from predcouncil.schemas.array import Array

LAYERS = ("a word's own drive", "Purkinje cells", "recurrent granule cells")
_WORDS_AT_ONCE = 512


class CircuitModel:
    """A circuit as a feature extractor. With a `seed`, it has untrained weights from that seed."""

    def __init__(self, path: Path, seed: int | None = None) -> None:
        checkpoint = read_checkpoint(path)
        self.circuit = Circuit(checkpoint, untrained=seed, dtype=torch.float32)
        self.vocabulary = checkpoint.vocabulary

    def activations(self, text: Text, layers: Sequence[int]) -> Array:
        """Activations (layer, word, feature), for indices into LAYERS. Modules are concatenated."""
        heard = _histories(text)
        parts = [
            self._last_states(heard[start : start + _WORDS_AT_ONCE])[list(layers)]
            for start in range(0, len(heard), _WORDS_AT_ONCE)
        ]
        states = np.concatenate(parts, 1)
        if not np.isfinite(states).all():
            raise UnitError("the circuit gave no finite activations")
        return states

    def _last_states(self, histories: Sequence[Sequence[str]]) -> Array:
        circuit = self.circuit
        packed = pack(encode_sentences(histories, self.vocabulary), circuit.device)
        lengths = np.array([len(history) for history in histories])
        ends = np.flatnonzero(packed.places == lengths[packed.rows] - 1)
        last = ends[packed.rows[ends].argsort()]
        purkinje = circuit.purkinje(packed)[:, last]
        granule, _ = recurrent_granules(circuit.anatomy, circuit.net, purkinje)
        states = torch.stack([word_drive(circuit.weights, packed.words[last]), purkinje, granule])
        return states.transpose(1, 2).flatten(2).cpu().numpy()


def _histories(text: Text) -> list[list[str]]:
    """The context of each word: its sentence up to and including that word.

    Transcripts often have no full stops, so this reaches back no further than a training sentence does.
    """
    histories: list[list[str]] = []
    sentence, before = list[str](), ""
    for index, (gap, word) in enumerate(zip(text.gaps, text.words, strict=True)):
        # An aligner may give "do" and "n't" as two words, which the circuit knows as one.
        if index and not re.search(r"\s", gap):
            sentence = sentence[: len(sentence) - len(corpus.words(before))]
            before += gap + word
        else:
            if len(corpus.sentences(before + gap + word)) > 1:
                sentence = []
            before = word
        sentence = sentence + corpus.words(before)
        histories.append(sentence[-(MAX_SENTENCE_WORDS - 1) :] or [""])
    return histories
