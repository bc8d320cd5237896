"""Scans set in their stories' own time, in which folds are cut and shifts are made."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from predcouncil.files.brain.recordings import UNNAMED
from predcouncil.files.brain.repeats import Phrases, StoryTiming, lag_between, stories_of
from predcouncil.files.brain.runs import ScanRun
from predcouncil.schemas.array import Array

# How far two alignments of one recording may disagree on a word.
_TOLERANCE_SECONDS = 2


@dataclass(frozen=True, eq=False)
class _Pass:
    """A run's volumes during one pass through a story. Most runs hold just one."""

    run: ScanRun
    number: int
    phrases: Phrases
    times: Array

    @property
    def content(self) -> Hashable:
        run = self.run
        return run.transcript and run.text.key, run.sound and run.sound.key, run.recording.story, self.number


def heard_by(subjects: Sequence[Sequence[ScanRun]]) -> list[list[StoryTiming]]:
    """From each subject's runs: their volumes in order, by what was heard in them."""
    passes = [[each for run in runs for each in _passes(run)] for runs in subjects]
    versions = {each.content: each for own in passes for each in own}
    placed = dict(zip(versions, stories_of(list(versions.values()), _lag), strict=True))

    def heard(each: _Pass) -> StoryTiming:
        story, lag = placed[each.content]
        return StoryTiming(story, each.times + lag, each.run.tr)

    return [list(map(heard, own)) for own in passes]


def _passes(run: ScanRun) -> Iterator[_Pass]:
    found = (run.transcript and run.transcript.passes) or [(0, {})]
    parts = np.split(run.story_times, np.searchsorted(run.story_times, sorted(at for at, _ in found[1:])))
    for number, ((_, phrases), times) in enumerate(zip(found, parts, strict=True)):
        if len(times):
            yield _Pass(run, number, phrases, times)


def _lag(first: _Pass, second: _Pass) -> float | None:
    if first.number == second.number and _same_sound(first.run, second.run):
        return _audio_start(first.run) - _audio_start(second.run)
    return lag_between(first.phrases, second.phrases, _TOLERANCE_SECONDS)


def _same_sound(first: ScanRun, second: ScanRun) -> bool:
    if not (first.sound and second.sound):
        return False
    # A copy in another format has another key, but the same length.
    is_named_alike = first.recording.story == second.recording.story != UNNAMED
    return first.sound.key == second.sound.key or (
        is_named_alike and first.sound.samples == second.sound.samples
    )


def _audio_start(run: ScanRun) -> float:
    return float(run.story_times[0] - run.audio_times[0])
