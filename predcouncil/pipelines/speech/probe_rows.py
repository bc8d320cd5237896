"""The spans of a clip that probes are fitted on."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from predcouncil.agents.speech.spans import Span
from predcouncil.agents.speech.targets import Token
from predcouncil.files.speech.alignments import Interval, read_intervals
from predcouncil.files.speech.clips import Clip
from predcouncil.pipelines.speech.sounds import Sounds

_MEL_SECONDS = 0.1


@dataclass(frozen=True)
class ProbeRow:
    clip: Clip
    # The clip's letters, by which a repeat is known. Blank for a lone word, or with no transcript.
    sentence: str
    span: Span
    # A phone is a sentence of one word.
    token: Token = ((), 0)


def rows_of(clip: Clip, sounds: Sounds) -> Iterator[tuple[str, ProbeRow]]:
    start, end = sounds.span(clip)

    def inside(intervals: Sequence[Interval]) -> list[Interval]:
        for each in intervals:
            sounds.check(clip, (each.onset, each.offset))
        return [each for each in intervals if start <= (each.onset + each.offset) / 2 < end]

    whole = [Interval(clip.label, start, end)] if clip.label else []
    words = inside(read_intervals(clip.words, "word")) if clip.words else whole
    # Aligners shout, and a tagger would take such words for names.
    sentence = tuple(
        each.label.lower() if each.label.isupper() and each.label != "I" else each.label for each in words
    )
    row = partial(ProbeRow, clip, re.sub(r"\W", "", "".join(sentence).casefold()) if len(words) > 1 else "")
    for onset in np.arange(start, end - _MEL_SECONDS / 2, _MEL_SECONDS).tolist():
        yield "mel", row((onset, onset + _MEL_SECONDS))
    for label, onset, offset in inside(read_intervals(clip.phones, "phone")) if clip.phones else ():
        yield "phones", row((onset, offset), ((label,), 0))
    for place, word in enumerate(words):
        yield "words", row((word.onset, word.offset), (sentence, place))
    if len(words) > 1:
        yield "sentences", row((words[0].onset, words[-1].offset), (sentence, 0))
