"""`speech probe`: how well each layer predicts sound, phones, words and sentences, for speakers held out."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from predcouncil.actors.placement import Needs
from predcouncil.actors.work import Batch, Observer, Role
from predcouncil.agents.one_hot import one_hot
from predcouncil.agents.speech.evaluation import Probe, ProbeFitter
from predcouncil.agents.speech.folds import FEWEST_ROWS, probe_folds
from predcouncil.agents.speech.spans import Span
from predcouncil.agents.speech.targets import TargetEncoder, Token
from predcouncil.analysis.arrays import mean, standard_error
from predcouncil.analysis.significance import above_zero_p
from predcouncil.errors import InputError
from predcouncil.files.speech.alignments import Interval, read_intervals
from predcouncil.files.speech.clips import Clip, read_clips
from predcouncil.pipelines.shared.roles import model_role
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
from predcouncil.report.speech import probe_sheet
from predcouncil.results.jobs import SpeechResult
from predcouncil.schemas.array import Array
from predcouncil.schemas.record import digest
from predcouncil.schemas.speech import DEFAULT_EMBEDDER, DEFAULT_MODEL, MEL, FeatureSource, SpeechSettings

# Raised when a change in the code would give other scores.
_VERSION = 1
_MEL_SECONDS = 0.1
_NEEDED = f"{FEWEST_ROWS} rows from each of two speakers, in sentences that differ"
_PROBER_GB = 1.5
# What each probe's rows are.
_TIERS = {
    "mel": "mel",
    "phones": "phones",
    "words": "words",
    "parts_of_speech": "words",
    "sentences": "sentences",
}


@dataclass(frozen=True)
class _Row:
    clip: Clip
    # The clip's letters, by which a repeat is known. Blank for a lone word, or with no transcript.
    sentence: str
    span: Span
    # A phone is a sentence of one word.
    token: Token = ((), 0)


def speech_probe(
    clips: str | Path,
    out: str | Path,
    *,
    models: Iterable[ModelLike] | ModelLike = DEFAULT_MODEL,
    layers: Sequence[int] | None = None,
    names: str | None = None,
    controls: bool = True,
    most: int = 3000,
    components: int = 128,
    embedder: str = DEFAULT_EMBEDDER,
    parser: str = "en_core_web_sm",
    seed: int = 0,
    observer: Observer | None = None,
) -> SpeechResult:
    """Every probe that the clips' alignments allow, on at most `most` rows each."""
    options = {"controls": controls, "most": most, "components": components, "parser": parser, "seed": seed}
    asked = asked_settings(models, layers, embedder=embedder, **options)
    listed, failures = read_clips(path := Path(clips).expanduser(), names)
    with speech_folder(out) as shelf:
        sounds = Sounds(shelf, observer or Observer(), failures)
        sounds.read(listed)
        probing = _Probing(sounds, asked)
        for caution in probing.cautions:
            sounds.observer.notice(caution)
        if not probing.tokens:
            asked = asked.model_copy(update={"embedder": None})
        settings = planned(asked, shelf)
        scores = probing.run(settings)
        rows = [
            (*source, name, float(mean(r)), float(standard_error(r)), above_zero_p(r))
            for (source, name), r in scores.items()
        ]
        table = by_source(rows, ["probe", "r", "sem", "p"])
        counts = len(sounds.of), len({clip.speaker for clip in sounds.of})
        sheet = probe_sheet(path.name, counts, table, probing.cautions, settings)
        return publish(shelf, sheet, {"probes": table}, sounds.failures)


class _Probing:
    def __init__(self, sounds: Sounds, asked: SpeechSettings) -> None:
        self.sounds, self.shelf = sounds, sounds.shelf
        self.rows: list[_Row] = []
        self.probes: dict[str, Probe] = {}
        self.cautions: list[str] = []
        tiers: dict[str, list[_Row]] = {tier: [] for tier in _TIERS.values()}
        for clip in list(sounds.of):
            with sounds.leaving_out(clip):
                for tier, row in list(_rows_of(clip, sounds)):
                    tiers[tier].append(row)
        sounds.settle()
        if len({clip.speaker for clip in sounds.of}) < 2:
            raise InputError(
                "Probes hold speakers out, so they need two. Give each a subfolder, or see --names."
            )
        for tier, rows in tiers.items():
            self._add(tier, rows, asked)
        if not self.probes:
            raise InputError(f"No probe has {_NEEDED}.")
        if not tiers["sentences"]:
            # A word alone has no part of speech.
            self.probes.pop("parts_of_speech", None)
        elif "parts_of_speech" in self.probes and not _is_installed(asked.parser or ""):
            del self.probes["parts_of_speech"]
            self.cautions.append(
                f"Parts of speech need spaCy's pipeline {asked.parser!r}. In the project's folder, run:"
                f" pip install '.[syntax]' && python -m spacy download {asked.parser}"
            )
        self.tokens = {name: self._tokens(name) for name in self.probes if name not in ("mel", "phones")}

    def run(self, settings: SpeechSettings) -> dict[tuple[FeatureSource, str], Array]:
        """Each source's and probe's r (fold)."""
        self.bench = Bench(self.sounds, settings, [(row.clip, row.span) for row in self.rows], pooled=True)
        embedder = settings.embedder
        text = (embedder.name, embedder.revision, settings.parser) if embedder else None
        self.keys = {name: digest("targets", _VERSION, name, text, own) for name, own in self.tokens.items()}
        first = []
        if embedder:
            annotator = model_role("targets", partial(TargetEncoder, settings.parser or ""), embedder.weights)
            units = {self.keys[name]: (name, own) for name, own in self.tokens.items()}
            first.append(Batch(annotator, units, keep=self.shelf.keep))
        inputs = {"mel": self.bench.keys(MEL), "phones": []} | {
            name: [key] for name, key in self.keys.items()
        }
        designs = {
            name: digest(
                name,
                inputs[name],
                self._tokens(name),
                probe.rows.tolist(),
                [fold.key for fold in probe.folds],
                probe.components,
            )
            for name, probe in self.probes.items()
        }
        tasks = [
            Task(
                source,
                digest("probe", _VERSION, self.bench.identity(source), designs[name]),
                probe,
                inputs[name],
            )
            for source in sources_of(settings)
            for name, probe in self.probes.items()
            if (source, name) != (MEL, "mel")
        ]
        role = Role("probes", ProbeFitter, partial(Needs, _PROBER_GB, gpus=1, single_threaded=True))
        self.sounds.failures += self.bench.run(role, tasks, self._material, first)
        scores = {(task.source, task.item.name): self.shelf.load(task.key, "r") for task in tasks}
        return {names: r for names, r in scores.items() if r is not None}

    def _add(self, tier: str, rows: Sequence[_Row], asked: SpeechSettings) -> None:
        rng = np.random.default_rng(asked.seed)
        rows = [rows[each] for each in sorted(rng.permutation(len(rows))[: asked.most])]
        folds = probe_folds([row.clip.speaker for row in rows], [row.sentence for row in rows], rng)
        if len(folds) < 2:
            lacking = f"they need {_NEEDED}" if rows else "the clips' alignments have none"
            self.cautions.append(f"No probe of {tier}: {lacking}.")
            return
        places = len(self.rows) + np.arange(len(rows))
        self.rows += rows
        for name in (name for name, own in _TIERS.items() if own == tier):
            self.probes[name] = Probe(name, tier, places, folds, asked.components or None)

    def _tokens(self, name: str) -> list[Token]:
        return [self.rows[place].token for place in self.probes[name].rows]

    def _material(self, source: FeatureSource) -> tuple[Array, dict[str, Array]]:
        """A layer's (row, feature), and the targets that are known by now."""
        targets = {name: self.shelf.load(key, "values") for name, key in self.keys.items()}
        if "phones" in self.probes:
            targets["phones"] = one_hot([words[0] for words, _ in self._tokens("phones")])
        if "mel" in self.probes and all(map(self.shelf.stored, self.bench.keys(MEL))):
            targets["mel"] = np.vstack(self.bench.activations(MEL))[self.probes["mel"].rows]
        known = {name: values for name, values in targets.items() if values is not None}
        return np.vstack(self.bench.activations(source)), known


def _rows_of(clip: Clip, sounds: Sounds) -> Iterator[tuple[str, _Row]]:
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
    row = partial(_Row, clip, re.sub(r"\W", "", "".join(sentence).casefold()) if len(words) > 1 else "")
    for onset in np.arange(start, end - _MEL_SECONDS / 2, _MEL_SECONDS).tolist():
        yield "mel", row((onset, onset + _MEL_SECONDS))
    for label, onset, offset in inside(read_intervals(clip.phones, "phone")) if clip.phones else ():
        yield "phones", row((onset, offset), ((label,), 0))
    for place, word in enumerate(words):
        yield "words", row((word.onset, word.offset), (sentence, place))
    if len(words) > 1:
        yield "sentences", row((words[0].onset, words[-1].offset), (sentence, 0))


def _is_installed(parser: str) -> bool:
    """Found without importing spaCy, which would bring torch."""
    return bool(
        find_spec("spacy") and (Path(parser).is_dir() or (parser.isidentifier() and find_spec(parser)))
    )
