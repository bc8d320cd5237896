"""Per-word predictors of reading difficulty: the model's measures, and a length and frequency baseline."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray

from predcouncil.agents.imlepp.language.alphabets import CHARACTERS, MARKS, tokens
from predcouncil.agents.imlepp.language.model import Language
from predcouncil.agents.imlepp.language.ngram import ngram_surprisal
from predcouncil.agents.imlepp.language.reading import read
from predcouncil.agents.imlepp.language.training import SymbolStream

BITS = 1 / np.log(2)
# Half the period of the fastest drift.
_DRIFT_WORDS = 100

Arrays = dict[str, NDArray[Any]]
# Each sentence's words as they were shown, with any punctuation.
DisplayedSentences = Sequence[Sequence[str]]


def displayed_sentences(words: pd.DataFrame) -> DisplayedSentences:
    return [list(sentence) for _, sentence in words.groupby("sentence").word]


def word_costs(
    trained: Mapping[str, NDArray[Any]], sentences: DisplayedSentences, device: torch.device | str = "cpu"
) -> Arrays:
    """Each measure for each word of all sentences, summed over its characters and the following space."""
    cost = read(Language.from_arrays(trained, device), _spelled(sentences)).cost
    costs = {
        "surprisal": BITS * cost.surprisal,
        "surprisal_alone": BITS * cost.surprisal_alone,
        "settling": cost.settling,
        "mismatch": cost.mismatch,
    }
    return {name: _by_word(values.numpy(force=True), sentences) for name, values in costs.items()}


def trigram_costs(stream: SymbolStream, sentences: DisplayedSentences) -> Arrays:
    return {"surprisal": _by_word(BITS * ngram_surprisal(stream, 3, _spelled(sentences)), sentences)}


def word_covariates(words: pd.DataFrame, counts: Counter[str]) -> Arrays:
    """The table's columns, with the `baseline` (word, predictor) that a measure has to improve on.

    It is length and frequency, with their curvature, of the word and the one before, and the word's place.
    A word is `usable` unless it opens or closes a sentence or carries punctuation: there readers pause.
    """
    parts = [tokens(word) for word in words.word]
    length = words.word.str.len().to_numpy()
    frequency = np.log1p(
        [min((counts[each] for each in own if each not in MARKS), default=0) for own in parts]
    )
    own = [length, frequency, length**2, frequency**2, length * frequency, frequency == 0]
    # The model's costs are sums, so they must gain nothing by counting apostrophes, hyphens or digits.
    own += [[len(CHARACTERS.spell(word)) for word in words.word], ~words.word.str.isalpha().to_numpy()]
    if "subtlex" in words:
        own.append(words.subtlex.fillna(0).to_numpy())
    sentences = words.groupby("sentence")
    place = sentences.cumcount().to_numpy()
    marked = np.array([not MARKS.isdisjoint(each) for each in parts])
    before = [np.roll(values, 1) for values in (*own, marked)]
    return {
        **{name: words[name].to_numpy() for name in words.select_dtypes("number")},
        "word": words.word.to_numpy(str),
        "baseline": np.column_stack([*own, *before, place, np.log1p(place), *_drift(words)]),
        "usable": (place > 0) & (sentences.cumcount(ascending=False).to_numpy() > 0) & ~marked,
    }


def _drift(words: pd.DataFrame) -> Iterator[NDArray[Any]]:
    """Slow cosine regressors for each story that spans folds.

    Without them any slowly varying measure would seem to help.
    """
    for _, story in words.groupby("story") if "story" in words else ():
        inside = words.index.isin(story.index)
        for wave in range(1 + len(story) // _DRIFT_WORDS) if story.fold.nunique() > 1 else ():
            yield inside * np.cos(np.pi * wave * inside.cumsum() / len(story))


def _spelled(sentences: DisplayedSentences) -> list[bytes]:
    return [b"".join(map(CHARACTERS.spell, sentence)) for sentence in sentences]


def _by_word(values: NDArray[Any], sentences: DisplayedSentences) -> NDArray[Any]:
    running = np.pad(values.cumsum(1, dtype=float), [(0, 0), (1, 0)])
    edges = [np.cumsum([0, *(len(CHARACTERS.spell(word)) for word in sentence)]) for sentence in sentences]
    return np.concatenate([np.diff(row[edge]) for row, edge in zip(running, edges, strict=True)])
