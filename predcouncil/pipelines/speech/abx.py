"""`speech abx`: how well each layer tells words or phones apart, within and across speakers."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from predcouncil.actors.placement import GB, Needs
from predcouncil.actors.work import Observer, Role
from predcouncil.agents.speech.evaluation import DtwComparer
from predcouncil.agents.speech.framing import Framing
from predcouncil.analysis.arrays import defined, mean, standard_error
from predcouncil.analysis.choosing import other_subjects, score_of_best
from predcouncil.analysis.significance import wilcoxon_p
from predcouncil.analysis.speech.abx import MODES, abx_errors
from predcouncil.errors import InputError
from predcouncil.files.speech.clips import Clip, read_clips
from predcouncil.pipelines.speech.bench import Bench, Task, sources_of
from predcouncil.pipelines.speech.jobs import (
    ModelLike,
    asked_settings,
    by_source,
    planned,
    publish,
    speech_folder,
)
from predcouncil.pipelines.speech.sounds import Sounds
from predcouncil.report.speech import abx_sheet
from predcouncil.results.jobs import SpeechResult
from predcouncil.schemas.array import Array
from predcouncil.schemas.record import digest
from predcouncil.schemas.space import SAMPLE_RATE
from predcouncil.schemas.speech import DEFAULT_MODEL, MEL, FeatureSource, SpeechSettings

# Raised when a change in the code would give other distances.
_VERSION = 1
# Every pair within a context is warped: this many frames take about a minute a layer on one core.
_MOST_FRAMES = 100_000
# Python and torch, and then four copies of a layer up to this wide.
_WARPER_GB, _WIDTH = 0.8, 1280


def speech_abx(
    clips: str | Path,
    out: str | Path,
    *,
    models: Iterable[ModelLike] | ModelLike = DEFAULT_MODEL,
    layers: Sequence[int] | None = None,
    names: str | None = None,
    controls: bool = True,
    most: int = 10,
    seed: int = 0,
    observer: Observer | None = None,
) -> SpeechResult:
    """ABX error of every layer, on at most `most` clips of each label, speaker and context."""
    path, asked = (
        Path(clips).expanduser(),
        asked_settings(models, layers, controls=controls, most=most, seed=seed),
    )
    listed, failures = read_clips(path, names)
    if listed and not any(clip.label for clip in listed):
        raise InputError(
            f"ABX needs to know what each clip says: a label column, or --names '{{label}}_…', for {path}."
        )
    with speech_folder(out) as shelf:
        sounds = Sounds(shelf, observer or Observer(), failures)
        sounds.read(_sampled(listed, asked, sounds))
        sounds.settle()
        items = list(sounds.of)
        labels, _ = pd.factorize(np.array([clip.label for clip in items]))
        speakers, voices = pd.factorize(np.array([clip.speaker for clip in items]), sort=True)
        groups = list(pd.Series(labels).groupby([clip.context for clip in items]).indices.values())
        _check_sizes(sounds, items, groups)
        if not defined(
            abx_errors([np.zeros((len(each),) * 2) for each in groups], groups, labels, speakers)
        ).any():
            raise InputError(
                "The clips hold no triplet: two labels from one speaker, and one of them said again."
            )
        settings = planned(asked, shelf)
        distances = Distances(sounds, settings, items, groups)
        errors = {
            source: abx_errors(distances.of(source), groups, labels, speakers) for source in distances.keys
        }
        tables = _tables(errors, voices)
        counts = len(items), labels.max() + 1, len(voices)
        return publish(shelf, abx_sheet(path.name, counts, tables, settings), tables, sounds.failures)


class Distances:
    """Each source's distances within groups of clips, found when this is made. `keys` has those that were."""

    def __init__(
        self, sounds: Sounds, settings: SpeechSettings, clips: Sequence[Clip], groups: Sequence[Array]
    ) -> None:
        self.shelf, self.sizes = sounds.shelf, np.array([len(group) for group in groups])
        self.bench = Bench(sounds, settings, [(clip, sounds.span(clip)) for clip in clips], pooled=False)
        grouping = digest([group.tolist() for group in groups])
        tasks = [
            Task(source, digest("dtw", _VERSION, self.bench.identity(source), grouping), groups)
            for source in sources_of(settings)
        ]
        needs = Needs(_WARPER_GB + 16 * _WIDTH * _frames(sounds, clips) / GB, gpus=1, single_threaded=True)
        sounds.failures += self.bench.run(Role("distances", DtwComparer, lambda: needs), tasks, self._frames)
        self.keys = {task.source: task.key for task in tasks if self.shelf.stored(task.key)}

    def of(self, source: FeatureSource) -> list[Array]:
        """Each group's (clip, clip)."""
        squares = np.split(
            np.asarray(self.shelf.load(self.keys[source], "distances")), (self.sizes**2).cumsum()[:-1]
        )
        return [square.reshape(size, size) for square, size in zip(squares, self.sizes, strict=True)]

    def _frames(self, source: FeatureSource) -> list[Array]:
        clips = self.bench.activations(source)
        if source != MEL:
            return clips
        # Raw log energies all point one way, and their angles would make a straw man of the control.
        frames = np.vstack(clips)
        centre, spread = frames.mean(0), frames.std(0).clip(min=1e-3)
        return [(clip - centre) / spread for clip in clips]


def _sampled(clips: Sequence[Clip], settings: SpeechSettings, sounds: Sounds) -> list[Clip]:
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


def _check_sizes(sounds: Sounds, clips: Sequence[Clip], groups: Sequence[Array]) -> None:
    largest = max(_frames(sounds, [clips[each] for each in group]) for group in groups)
    if largest > _MOST_FRAMES:
        raise InputError(
            f"One context holds {largest:,.0f} frames of 20 ms, over the limit of {_MOST_FRAMES:,}."
            " Lower --most, or give the clips a context."
        )


def _tables(errors: Mapping[FeatureSource, Array], speakers: Sequence[str]) -> dict[str, pd.DataFrame]:
    """From each source's (mode, speaker)."""
    pairs = [
        (source, mode, own) for source, both in errors.items() for mode, own in zip(MODES, both, strict=True)
    ]
    summary = [(*source, mode, float(mean(own)), float(standard_error(own))) for source, mode, own in pairs]
    each = [(*source, mode, *cell) for source, mode, own in pairs for cell in zip(speakers, own, strict=True)]
    return {
        "abx": by_source(summary, ["mode", "error", "sem"]).dropna(subset="error"),
        "abx_speakers": by_source(each, ["mode", "speaker", "error"]).dropna(subset="error"),
        "abx_best": _best(errors).dropna(subset="error"),
    }


def _best(errors: Mapping[FeatureSource, Array]) -> pd.DataFrame:
    """Each speaker is scored on the layer that the others chose, and the tests are of those scores."""
    kinds, rows = {source[:2]: [each for each in errors if each[:2] == source[:2]] for source in errors}, []
    for place, mode in enumerate(MODES):
        stacks = {kind: np.array([errors[each][place] for each in own]) for kind, own in kinds.items()}
        held_out = {
            kind: score_of_best(-other_subjects(own[..., None])[..., 0], own) for kind, own in stacks.items()
        }
        for (model, weights), own in held_out.items():
            best = kinds[model, weights][np.nan_to_num(mean(stacks[model, weights], 1), nan=1).argmin()]
            rivals = [held_out.get(rival, np.nan) for rival in ((model, "untrained"), MEL[:2])]
            p = (
                wilcoxon_p(np.column_stack([own - rival for rival in rivals]))
                if weights == "trained"
                else [np.nan] * 2
            )
            rows.append((*best, mode, float(mean(own)), float(standard_error(own)), *p))
    return by_source(rows, ["mode", "error", "sem", "p_untrained", "p_log_mel"])
