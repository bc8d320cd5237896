"""`segmentation`: does prediction error find the words in text that has no spaces, in print and in speech?"""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import Field

from predcouncil.agents.imlepp.language.alphabets import ALPHABETS, GAP
from predcouncil.agents.imlepp.language.measures import BITS
from predcouncil.agents.imlepp.language.model import Language, LanguageConfig
from predcouncil.agents.imlepp.language.ngram import ngram_surprisal
from predcouncil.agents.imlepp.language.novels import CorpusSize, read_novels, spell_sentences
from predcouncil.agents.imlepp.language.reading import read
from predcouncil.agents.imlepp.language.training import SymbolStream, train, without_gaps
from predcouncil.agents.imlepp.tasks import ExperimentRequest, Plan, Task, TaskResult, given
from predcouncil.schemas.record import Record

SEEDS = 3


class SegmentationSettings(Record):
    novels: CorpusSize = CorpusSize(characters=2_000_000, test_sentences=250)
    steps: int = Field(default=400, ge=1)
    memory: int = Field(default=96, ge=4, le=4096)
    normalisation: Literal["softmax", "divisive"] = "softmax"


def plan(run: ExperimentRequest[SegmentationSettings]) -> Plan:
    settings, trials = run.settings, dict[str, Sequence[Task]]()
    novels = read_novels(run.data.require("novels"), settings.novels)
    shape = {"symbol_memory": settings.memory, "word_memory": 48, "form": 24, "window": 64}
    sizes = LanguageConfig(normalisation=settings.normalisation, steps=settings.steps, **shape)
    for name, alphabet in ALPHABETS.items():
        stream = SymbolStream.of(spell_sentences(novels.learned, alphabet, marks=False), name, gaps=False)
        spaced = spell_sentences(novels.held_out, alphabet, marks=False)
        texts = [without_gaps(sentence) for sentence in spaced]
        variants = {"": sizes, " untrained": sizes.model_copy(update={"steps": 0})}
        for variant, each in variants.items():
            models = [Task(f"model of {name}{variant}", train, stream, each, seed) for seed in run.seeds]
            trials[name + variant] = [Task(f"segmenting {name}", segment, model, texts) for model in models]
        for order in (3, 5):
            trials[f"{name} {order}-gram"] = [Task(f"{order}-gram of {name}", count, stream, order, texts)]
        trials[f"{name} text"] = [given(f"held-out {name}", **_true_boundaries(spaced, alphabet.symbols))]
    return trials


def segment(trained: TaskResult, texts: Sequence[bytes], device: torch.device) -> dict[str, Any]:
    """Boundary signals and surprisals for each symbol, concatenated over the texts."""
    cost = read(Language.from_arrays(trained, device), texts, gaps=False).cost
    found = {
        "signal": cost.boundary_signal,
        "marked": cost.ends_word.bool(),
        "surprisal": BITS * cost.surprisal,
        "surprisal_alone": BITS * cost.surprisal_alone,
    }
    return {name: _concatenate(values.numpy(force=True), texts) for name, values in found.items()}


def count(stream: SymbolStream, order: int, texts: Sequence[bytes]) -> dict[str, Any]:
    return {"signal": _concatenate(BITS * ngram_surprisal(stream, order, texts), texts)}


def _concatenate(values: NDArray[Any], texts: Sequence[bytes]) -> NDArray[Any]:
    return np.concatenate([row[: len(text)] for row, text in zip(values, texts, strict=True)])


def _true_boundaries(spaced: Sequence[bytes], names: Sequence[str]) -> dict[str, Any]:
    symbols = np.frombuffer(b"".join(spaced), np.uint8)
    sentence = np.repeat(np.arange(len(spaced)), [len(each) for each in spaced])
    columns = {
        "symbol": np.array(names)[symbols],
        "opens_word": np.roll(symbols == GAP, 1),
        "sentence": sentence,
    }
    return {name: values[symbols != GAP] for name, values in columns.items()}
