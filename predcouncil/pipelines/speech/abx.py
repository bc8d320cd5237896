"""The plan of ABX: for each layer, extract the clips' frames, then find the distances between them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np
import pandas as pd

from predcouncil.actors.graph import AnyTask, Task
from predcouncil.actors.hardware import GB
from predcouncil.actors.roles import Comparer
from predcouncil.agents.speech.framing import Framing
from predcouncil.errors import InputError
from predcouncil.files.speech.clips import Clip
from predcouncil.pipelines.speech.activations import ActivationCache, sources_of
from predcouncil.pipelines.speech.sounds import Sounds
from predcouncil.schemas.array import Array
from predcouncil.schemas.record import digest
from predcouncil.schemas.space import SAMPLE_RATE
from predcouncil.schemas.speech import MEL, FeatureSource, SpeechSettings

# Raised when a change in the code would give other distances.
_VERSION = 1
# Every pair within a context is warped: this many frames take about a minute a layer on one core.
_MOST_FRAMES = 100_000
# Python and torch, and then four copies of a layer up to this wide.
_COMPARER_GB, _WIDTH = 0.8, 1280


class ClipDistances:
    """Each source's distances within groups of clips."""

    def __init__(
        self, sounds: Sounds, settings: SpeechSettings, clips: Sequence[Clip], groups: Sequence[Array]
    ) -> None:
        self.artifacts, self.sizes = sounds.artifacts, np.array([len(group) for group in groups])
        spans = [(clip, sounds.span(clip)) for clip in clips]
        self.activations = activations = ActivationCache(sounds, settings, spans, pooled=False)
        comparer = Comparer(memory_gb=_COMPARER_GB + 16 * _WIDTH * _frames(sounds, clips) / GB)
        grouping = digest([group.tolist() for group in groups])
        self.tasks: dict[FeatureSource, AnyTask] = {
            source: Task(
                comparer,
                digest("dtw", _VERSION, activations.identity(source), grouping),
                groups,
                partial(self._frames, source),
                activations.tasks(source),
                self.artifacts.save,
            )
            for source in sources_of(settings)
        }

    def finished(self) -> list[FeatureSource]:
        return [source for source, task in self.tasks.items() if self.artifacts.exists(task.key)]

    def of(self, source: FeatureSource) -> list[Array]:
        """Each group's (clip, clip)."""
        squares = np.split(
            np.asarray(self.artifacts.load(self.tasks[source].key, "distances")),
            (self.sizes**2).cumsum()[:-1],
        )
        return [square.reshape(size, size) for square, size in zip(squares, self.sizes, strict=True)]

    def _frames(self, source: FeatureSource, _groups: object) -> list[Array]:
        clips = self.activations.load(source)
        if source != MEL:
            return clips
        # Raw log energies all point one way, and their angles would make a straw man of the control.
        frames = np.vstack(clips)
        centre, spread = frames.mean(0), frames.std(0).clip(min=1e-3)
        return [(clip - centre) / spread for clip in clips]


def sampled_clips(clips: Sequence[Clip], settings: SpeechSettings, sounds: Sounds) -> list[Clip]:
    cells = defaultdict(list)
    for clip in clips:
        with sounds.leaving_out(clip):
            if not clip.label:
                raise InputError("label is empty.")
            cells[clip.label, clip.speaker, clip.context].append(clip)
    rng = np.random.default_rng(settings.seed)
    return [
        cell[each] for cell in cells.values() for each in sorted(rng.permutation(len(cell))[: settings.most])
    ]


def _frames(sounds: Sounds, clips: Iterable[Clip]) -> float:
    return sum(offset - onset for onset, offset in map(sounds.span, clips)) * SAMPLE_RATE / Framing().hop


def check_sizes(sounds: Sounds, clips: Sequence[Clip], groups: Sequence[Array]) -> None:
    largest = max(_frames(sounds, [clips[each] for each in group]) for group in groups)
    if largest > _MOST_FRAMES:
        raise InputError(
            f"One context holds {largest:,.0f} frames of 20 ms, over the limit of {_MOST_FRAMES:,}."
            " Lower --most, or give the clips a context."
        )


def deltas_of(distances: ClipDistances, triplet_of_trial: pd.Series) -> dict[FeatureSource, pd.Series]:
    """Each source's δ = d(B, X) − d(A, X) for each trial."""

    def delta(source: FeatureSource) -> pd.Series:
        to_x = np.array(distances.of(source), float)[triplet_of_trial.to_numpy(), 2]
        return pd.Series(to_x[:, 1] - to_x[:, 0], triplet_of_trial.index)

    return {source: delta(source) for source in distances.finished()}
