"""Whether a scan's timing can be right. A fault is an InputError, and a doubt is returned as a remark."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from predcouncil.errors import InputError
from predcouncil.files.brain.recordings import Recording
from predcouncil.files.brain.timeline import volume_of
from predcouncil.files.brain.transcripts import Text, Transcript
from predcouncil.schemas.array import Array
from predcouncil.schemas.record import digest
from predcouncil.schemas.space import SAMPLE_RATE, StoredScan, StoredSound
from predcouncil.schemas.sweep import Modality

_TR_RANGE = (0.05, 30)
_MOST_WORDS_OUTSIDE = 0.1
# A scan that outlasts its words by both of these may have been given too long a TR.
_IDLE_SECONDS, _IDLE_SHARE = 30, 0.15
_VOLUMES_PER_FOLD = 5
# What is counted, how it runs, and its end.
_WORDING = {
    "words": ("words", "the words run", "the last word"),
    "audio": ("seconds of audio", "the audio runs", "the audio"),
}


@dataclass(frozen=True, eq=False)
class ScanRun:
    """A scan that has been read, with what was heard in it."""

    recording: Recording
    # Each is None unless the row has it and some model takes it.
    transcript: Transcript | None
    sound: StoredSound | None
    key: str
    scan: StoredScan
    tr: float

    def has(self, modality: Modality) -> bool:
        return bool(self.transcript if modality == "words" else self.sound)

    @property
    def text(self) -> Text:
        assert self.transcript
        return self.transcript.text

    def onsets(self, modality: Modality) -> Array:
        """The stimulus time of each word, or of each second of audio."""
        if modality == "words":
            assert self.transcript
            return self.transcript.onsets
        assert self.sound
        return self.recording.audio_onset + np.arange(0, self.sound.samples / SAMPLE_RATE)

    def volumes_of(self, modality: Modality) -> Array:
        return volume_of(self.onsets(modality), self.tr, self.recording.offset, self.scan.volumes)

    @property
    def times(self) -> Array:
        return self.recording.offset + self.tr * np.arange(self.scan.volumes)

    @property
    def audio_times(self) -> Array:
        return self.times - self.recording.audio_onset

    @property
    def stimulus(self) -> str:
        """The same for all runs in which the same words of a story were heard, or else the same audio."""
        if self.sound and not self.transcript:
            return digest(self.recording.story, self.sound.key)
        return digest(self.recording.story, self.text.key)

    @property
    def story_times(self) -> Array:
        """Counted from the first word, since each listener's transcript may have a delay of its own."""
        return self.times - np.nanmin(self.transcript.onsets) if self.transcript else self.audio_times


def agreed_tr(given: float | None, *stated: float | None) -> float:
    """The sweep's TR, or else the one that the scan's header or sidecar states. They may not differ."""
    known = [tr for tr in stated if tr]
    if given is None and not known:
        raise InputError("it has no tr, and its file states none.")
    tr = known[0] if given is None else given
    if tr > _TR_RANGE[1]:
        raise InputError(f"a TR of {tr:g} looks like milliseconds. Give tr in seconds.")
    if tr < _TR_RANGE[0]:
        raise InputError(f"a TR of {tr:g} s is too short for fMRI. Give tr in seconds.")
    for other in known:
        # Some converters write milliseconds under the unit of seconds.
        if not any(math.isclose(tr * unit, other, rel_tol=0.005) for unit in (1, 1000)):
            raise InputError(
                f"its TR is given as {tr:g} s, but the scan says {other:g} s. Correct one of them."
            )
    return tr


def check_coverage(run: ScanRun, siblings: Sequence[ScanRun], modality: Modality, *, partial: bool) -> str:
    """`siblings` are the subject's runs: a story may be spread over several."""
    onsets, (units, running, ending) = run.onsets(modality), _WORDING[modality]
    same = [
        other for other in siblings if getattr(other.recording, modality) == getattr(run.recording, modality)
    ]
    outside = np.isfinite(onsets) & np.all([other.volumes_of(modality) < 0 for other in same], axis=0)
    first, last = np.nanmin(onsets), np.nanmax(onsets)
    start, end = run.times[0], run.times[-1] + run.tr
    spans = (
        f"{running} from {first:.0f} to {last:.0f} s, and its {run.scan.volumes} volumes at a TR of"
        f" {run.tr:g} s from {start:.0f} to {end:.0f} s. Check tr and offset"
        + (", and that rows are volumes" if run.scan.space.kind == "columns" else "")
    )
    if (run.volumes_of(modality) < 0).all():
        raise InputError(f"all {units} lie outside the scan: {spans}.")
    if outside.any() and not partial:
        found = f"{outside.sum():,} of {len(onsets):,} {units} lie outside the scan: {spans}."
        if outside.mean() > _MOST_WORDS_OUTSIDE:
            raise InputError(f"{found} If that is meant, set `partial_stories: true`.")
        return found
    if end - last > max(_IDLE_SECONDS, _IDLE_SHARE * (end - start)):
        return f"the scan goes on for {end - last:.0f} s after {ending}: {spans}."
    return ""


def check_joins(run: ScanRun, earlier: Sequence[ScanRun]) -> None:
    """A subject's runs are fitted as one series."""
    for other in earlier:
        theirs = f"{other.recording.place}, of the same subject"
        if run.recording.bold == other.recording.bold:
            raise InputError(f"it repeats the scan of {theirs}.")
        if not math.isclose(run.tr, other.tr, rel_tol=0.005):
            raise InputError(f"its TR is {run.tr:g} s, but {other.tr:g} s in {theirs}.")
        if run.scan.space != other.scan.space:
            raise InputError(f"its {run.scan.space} are not the {other.scan.space} of {theirs}.")


def check_length(runs: Sequence[ScanRun], folds: int) -> None:
    if (volumes := sum(run.scan.volumes for run in runs)) < _VOLUMES_PER_FOLD * folds:
        raise InputError(f"{folds} folds need {_VOLUMES_PER_FOLD * folds} volumes, and it has {volumes}.")
