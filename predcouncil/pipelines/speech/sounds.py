"""Reading and checking every clip before any model runs. A bad one is named and left out."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from predcouncil.actors.work import Observer
from predcouncil.agents.speech.spans import Span
from predcouncil.errors import InputError
from predcouncil.files.audio import audio_seconds
from predcouncil.files.speech.clips import Clip
from predcouncil.pipelines.shared.skipped_inputs import announce, nothing_left
from predcouncil.schemas.failure import Failure, leaving_out
from predcouncil.schemas.space import SAMPLE_RATE, StoredSound
from predcouncil.store.artifacts import ArtifactStore

# A worker holds all layers of a file at once: 2.7 MB a second for a base model.
LONGEST_SECONDS = 300
# Aligners round, and may pass the last sample by this much.
_SLACK_SECONDS = 0.05


@dataclass
class Sounds:
    artifacts: ArtifactStore
    observer: Observer
    failures: list[Failure]
    of: dict[Clip, StoredSound] = field(default_factory=dict)

    def read(self, clips: Sequence[Clip]) -> None:
        self.observer.stage("clips", "Reading clips")
        sound = cache(self._sound)
        with self.artifacts.store.transaction():
            for done, clip in enumerate(clips, start=1):
                with self.leaving_out(clip):
                    self.of[clip] = sound(clip.audio)
                    self.check(clip, (clip.onset, clip.offset))
                self.observer.progress("clips", done, len(clips))

    def check(self, clip: Clip, span: Span) -> None:
        seconds = self.of[clip].samples / SAMPLE_RATE
        if span[0] >= seconds or seconds + _SLACK_SECONDS < span[1] < float("inf"):
            times = f"{span[0]:g} to {span[1]:g}"
            raise InputError(f"its times {times} lie beyond its {seconds:.2f} s of sound. Give seconds.")

    def span(self, clip: Clip) -> Span:
        return clip.onset, min(clip.offset, self.of[clip].samples / SAMPLE_RATE)

    def announce_skipped(self) -> None:
        """Names what was left out, before any long work."""
        if not self.of:
            raise nothing_left("No clip can be used.", self.failures)
        announce(self.failures, self.observer)

    @contextmanager
    def leaving_out(self, clip: Clip) -> Iterator[None]:
        with leaving_out(clip.place, self.failures):
            try:
                yield
            except InputError:
                self.of.pop(clip, None)
                raise

    def _sound(self, path: Path) -> StoredSound:
        if (seconds := audio_seconds(path)) > LONGEST_SECONDS:
            raise InputError(
                f"{path} lasts {seconds:.0f} s, over the limit of {LONGEST_SECONDS} s. Cut it up."
            )
        return self.artifacts.sound(path)
