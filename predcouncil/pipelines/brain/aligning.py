"""Scans set in their stories' own time, in which folds are cut and shifts are made."""

from collections.abc import Sequence

from predcouncil.agents.encoder.checks import Run
from predcouncil.agents.encoder.repeats import Heard, lag_between, stories_of

# How far two alignments of one recording may disagree on a word.
_TOLERANCE_SECONDS = 2


def heard_in(runs: Sequence[Run]) -> list[Heard]:
    versions = {_content(run): run for run in runs}
    placed = dict(zip(versions, stories_of(list(versions.values()), _lag), strict=True))
    return [
        Heard(story, run.story_times + lag, run.tr) for run in runs for story, lag in [placed[_content(run)]]
    ]


def _content(run: Run) -> tuple[str | None, str | None, str]:
    return run.text.key if run.transcript else None, run.sound.key if run.sound else None, run.recording.story


def _lag(first: Run, second: Run) -> float | None:
    if first.sound and second.sound:
        # A copy in another format has another key, but the same length.
        is_copy = (first.recording.story, first.sound.samples) == (second.recording.story, second.sound.samples)
        if is_copy or first.sound.key == second.sound.key:
            return _audio_start(first) - _audio_start(second)
    if first.transcript and second.transcript:
        return lag_between(first.transcript.phrases, second.transcript.phrases, _TOLERANCE_SECONDS)
    return None


def _audio_start(run: Run) -> float:
    return float(run.story_times[0] - run.audio_times[0])
