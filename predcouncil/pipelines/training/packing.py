"""The data, decoded once into one file of tokens or samples, and cut into examples."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from more_itertools import chunked
from numpy.typing import NDArray

from predcouncil.actors.work import Observer
from predcouncil.agents.training.examples import Example, shuffled
from predcouncil.agents.training.long_range import word_starts
from predcouncil.agents.training.model_spec import ModelSpec
from predcouncil.engines import hub
from predcouncil.engines.templates import load_tokenizer
from predcouncil.errors import InputError
from predcouncil.files.audio import audio_blocks
from predcouncil.files.corpus import read_book
from predcouncil.files.owned import OwnFiles
from predcouncil.pipelines.training.sources import DataFile, DataFiles
from predcouncil.schemas.record import digest
from predcouncil.schemas.space import SAMPLE_RATE
from predcouncil.schemas.training import Amount, Ctc, Lengths, LongRange, Speech
from predcouncil.store.database import Store

_WORDS_AT_ONCE = 2000
_HELD_OUT_SHARE = 0.1
_NEEDS = {
    "long_range": "to fill `context` with a passage that is longer than `distance`",
    "contrastive": "twice `mask_length` frames, which are usually 20 ms each",
    "ctc": "to fit in `seconds`, and to have a frame (usually 20 ms) for each label and for a masked span",
}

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


def pack(sources: DataFiles, spec: ModelSpec, store: Store, name: str, observer: Observer) -> PackedData:
    settings, files = spec.settings, [*sources.data, *sources.held_out]
    ids = {label: index for index, label in enumerate(spec.vocabulary)}
    labels = [tuple(ids[label] for label in source.labels) for source in files]
    decode: Callable[[Path], Iterator[NDArray[Any]]]
    if isinstance(settings, LongRange):
        assert settings.weights
        tokenizer = load_tokenizer(hub.files(settings.weights))
        decode, dtype = partial(_tokens, tokenizer), "int32"
    else:
        decode, dtype = partial(audio_blocks, rate=SAMPLE_RATE), "float16"
    key = digest("packed", sources.key, settings.objective, settings.revision)
    known, file = store.record("packed", Lengths), store.folder / name
    if not (known and known.key == key and store.files.is_ours(name)):
        store.set_record("packed", None)
        known = Lengths(key=key, lengths=_write(files, decode, dtype, store.files, name, observer))
        store.set_record("packed", known)
    values = np.asarray(np.memmap(file, dtype, "r")) if any(known.lengths) else np.empty(0, dtype)
    starts = np.cumsum([0, *known.lengths])
    if isinstance(settings, LongRange):
        opens = word_starts(tokenizer, settings).numpy()
        cuts = [_passages(opens[values[start:end]], settings) for start, end in pairwise(starts)]
    else:
        cuts = [_clips(length, own, spec) for length, own in zip(known.lengths, labels, strict=True)]
    spans = np.concatenate(
        [np.column_stack([np.full(len(cut), index), cut + starts[index]]) for index, cut in enumerate(cuts)]
    )
    unused = [source.path.name for source, cut in zip(files, cuts, strict=True) if not len(cut)]
    names = ", ".join(sorted(unused)[:5]) + (", …" if len(unused) > 5 else "")
    caution = (
        f"Left out: {len(unused)} of {len(files)} files ({names}). A file needs {_NEEDS[settings.objective]}."
    )
    training, held_out = _split(spans, sources)
    if not len(training) or len(held_out) < 2:
        raise InputError(
            f"There is too little data. Examples to train on: {len(training)}; held out: {len(held_out)}."
            f" At least 1 and 2 are needed. {caution if unused else ''}".strip()
        )
    measured = np.sort(shuffled(len(held_out), 0, min(len(held_out), settings.held_out_examples), 0))
    return PackedData(values, labels, training, held_out[measured], (caution,) if unused else ())


def _write(
    files: Sequence[DataFile],
    decode: Callable[[Path], Iterator[NDArray[Any]]],
    dtype: str,
    own: OwnFiles,
    name: str,
    observer: Observer,
) -> tuple[int, ...]:
    lengths, faults = [], []
    with own.replacing(name) as partial_file, partial_file.open("wb") as stream:
        for done, source in enumerate(files, start=1):
            try:
                written = sum(stream.write(block.astype(dtype).tobytes()) for block in decode(source.path))
                lengths.append(written // np.dtype(dtype).itemsize)
            except InputError as error:
                faults.append(str(error))
            observer.progress("files", done, len(files))
        if faults:
            raise InputError(
                " ".join(faults[:5]) + (f" {len(faults)} files fail." if len(faults) > 5 else "")
            )
    return tuple(lengths)


def _tokens(tokenizer: Any, path: Path) -> Iterator[NDArray[Any]]:
    """Words with single spaces between them, as a sweep gives them to the model."""
    for words in chunked(read_book(path).split(), _WORDS_AT_ONCE):
        text = " " + " ".join(words)
        yield np.array(
            tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True, verbose=False)
        )


def _passages(opens_word: NDArray[np.bool_], settings: LongRange) -> Spans:
    """Those that fill the context behind a start token, and hold a word to forecast."""
    size = settings.context - 1
    words = opens_word[: len(opens_word) // size * size].reshape(-1, size).sum(1)
    starts = size * np.flatnonzero(words > settings.distance + 1)
    return np.column_stack([starts, starts + size])


def _clips(samples: int, labels: Sequence[int], spec: ModelSpec) -> Spans:
    """A long sound is cut into equal parts, unless it has a transcript."""
    settings = spec.settings
    assert isinstance(settings, Speech)
    parts = max(1, math.ceil(samples / (settings.seconds * SAMPLE_RATE)))
    size = samples // parts
    usable = spec.frames(size) >= spec.fewest_frames(labels)
    starts = size * np.arange(parts if usable and (parts == 1 or not isinstance(settings, Ctc)) else 0)
    return np.column_stack([starts, starts + size])


def _split(spans: Spans, sources: DataFiles) -> tuple[Spans, Spans]:
    """Unless files are named, a tenth of them. With under twenty files, the last tenth of the examples."""
    files = np.unique(spans[:, 0])
    if sources.held_out:
        held = spans[:, 0] >= len(sources.data)
    elif (count := int(len(files) * _HELD_OUT_SHARE)) >= 2:
        held = np.isin(spans[:, 0], files[-count:])
    else:
        held = np.arange(len(spans)) >= len(spans) - max(2, int(len(spans) * _HELD_OUT_SHARE))
    return spans[~held], spans[held]
