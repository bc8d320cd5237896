"""The data, decoded once into one file of tokens or samples, and cut into examples."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from predcouncil.actors.work import Observer
from predcouncil.agents.training.dataset import (
    PackedData,
    book_tokens,
    clip_spans,
    passage_spans,
    split_spans,
)
from predcouncil.agents.training.examples import shuffled
from predcouncil.agents.training.long_range import word_starts
from predcouncil.agents.training.model_spec import ModelSpec
from predcouncil.engines import hub
from predcouncil.engines.templates import load_tokenizer
from predcouncil.errors import InputError
from predcouncil.files.audio import audio_blocks
from predcouncil.files.owned import OwnFiles
from predcouncil.files.training_data import DataFile, DataFiles
from predcouncil.schemas.record import digest
from predcouncil.schemas.space import SAMPLE_RATE
from predcouncil.schemas.training import Lengths, LongRange
from predcouncil.store.database import Store

_NEEDS = {
    "long_range": "to fill `context` with a passage that is longer than `distance`",
    "contrastive": "twice `mask_length` frames, which are usually 20 ms each",
    "ctc": "to fit in `seconds`, and to have a frame (usually 20 ms) for each label and for a masked span",
}


def pack(sources: DataFiles, spec: ModelSpec, store: Store, name: str, observer: Observer) -> PackedData:
    settings, files = spec.settings, [*sources.data, *sources.held_out]
    ids = {label: index for index, label in enumerate(spec.vocabulary)}
    labels = [tuple(ids[label] for label in source.labels) for source in files]
    decode: Callable[[Path], Iterator[NDArray[Any]]]
    if isinstance(settings, LongRange):
        assert settings.weights
        tokenizer = load_tokenizer(hub.files(settings.weights))
        decode, dtype = partial(book_tokens, tokenizer), "int32"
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
        cuts = [passage_spans(opens[values[start:end]], settings) for start, end in pairwise(starts)]
    else:
        cuts = [clip_spans(length, own, spec) for length, own in zip(known.lengths, labels, strict=True)]
    spans = np.concatenate(
        [np.column_stack([np.full(len(cut), index), cut + starts[index]]) for index, cut in enumerate(cuts)]
    )
    unused = [source.path.name for source, cut in zip(files, cuts, strict=True) if not len(cut)]
    names = ", ".join(sorted(unused)[:5]) + (", …" if len(unused) > 5 else "")
    caution = (
        f"Left out: {len(unused)} of {len(files)} files ({names}). A file needs {_NEEDS[settings.objective]}."
    )
    training, held_out = split_spans(spans, sources)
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
    observer.stage("files", "Reading training files")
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
