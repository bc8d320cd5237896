"""Cutting packed tokens or samples into examples, and holding some out."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from more_itertools import chunked
from numpy.typing import NDArray

from predcouncil.agents.training.examples import Example
from predcouncil.agents.training.model_spec import ModelSpec
from predcouncil.files.corpus import read_book
from predcouncil.files.training_data import DataFiles
from predcouncil.schemas.space import SAMPLE_RATE
from predcouncil.schemas.training import Amount, Ctc, LongRange, Speech

_WORDS_AT_ONCE = 2000
_HELD_OUT_SHARE = 0.1
# A row for each example: its source, and its start and end in the packed file.
Spans = NDArray[np.int64]


@dataclass(frozen=True)
class PackedData:
    values: NDArray[Any]
    labels: Sequence[tuple[int, ...]]
    training: Spans
    held_out: Spans
    cautions: tuple[str, ...]

    def examples(self, spans: Spans) -> list[Example]:
        return [Example(self.values[start:end], self.labels[source]) for source, start, end in spans]

    @property
    def longest(self) -> int:
        return int(max(np.diff(spans[:, 1:]).max() for spans in (self.training, self.held_out)))


def amount(spans: Spans) -> Amount:
    return Amount(
        files=len(np.unique(spans[:, 0])), examples=len(spans), values=int(np.diff(spans[:, 1:]).sum())
    )


def book_tokens(tokenizer: Any, path: Path) -> Iterator[NDArray[Any]]:
    """Words with single spaces between them, as a sweep gives them to the model."""
    for words in chunked(read_book(path).split(), _WORDS_AT_ONCE):
        text = " " + " ".join(words)
        yield np.array(
            tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True, verbose=False)
        )


def passage_spans(opens_word: NDArray[np.bool_], settings: LongRange) -> Spans:
    """Those that fill the context behind a start token, and hold a word to forecast."""
    size = settings.context - 1
    words = opens_word[: len(opens_word) // size * size].reshape(-1, size).sum(1)
    starts = size * np.flatnonzero(words > settings.distance + 1)
    return np.column_stack([starts, starts + size])


def clip_spans(samples: int, labels: Sequence[int], spec: ModelSpec) -> Spans:
    """A long sound is cut into equal parts, unless it has a transcript."""
    settings = spec.settings
    assert isinstance(settings, Speech)
    parts = max(1, math.ceil(samples / (settings.seconds * SAMPLE_RATE)))
    size = samples // parts
    usable = spec.frames(size) >= spec.fewest_frames(labels)
    starts = size * np.arange(parts if usable and (parts == 1 or not isinstance(settings, Ctc)) else 0)
    return np.column_stack([starts, starts + size])


def split_spans(spans: Spans, sources: DataFiles) -> tuple[Spans, Spans]:
    """Unless files are named, a tenth of them. With under twenty files, the last tenth of the examples."""
    files = np.unique(spans[:, 0])
    if sources.held_out:
        held = spans[:, 0] >= len(sources.data)
    elif (count := int(len(files) * _HELD_OUT_SHARE)) >= 2:
        held = np.isin(spans[:, 0], files[-count:])
    else:
        held = np.arange(len(spans)) >= len(spans) - max(2, int(len(spans) * _HELD_OUT_SHARE))
    return spans[~held], spans[held]
