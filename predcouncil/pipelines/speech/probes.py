"""The plan of the probes: for each layer, pool its activations over spans, then fit each probe on them."""

from collections.abc import Sequence
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from predcouncil.actors.graph import AnyTask, Task
from predcouncil.actors.roles import Annotator, Prober
from predcouncil.agents.one_hot import one_hot
from predcouncil.agents.speech.evaluation import ProbeSpec
from predcouncil.agents.speech.folds import FEWEST_ROWS, probe_folds
from predcouncil.agents.speech.targets import Token
from predcouncil.errors import InputError
from predcouncil.pipelines.speech.activations import ActivationCache, sources_of
from predcouncil.pipelines.speech.probe_rows import ProbeRow, rows_of
from predcouncil.pipelines.speech.sounds import Sounds
from predcouncil.schemas.array import Array
from predcouncil.schemas.record import digest
from predcouncil.schemas.speech import MEL, FeatureSource, SpeechSettings

# Raised when a change in the code would give other scores.
_VERSION = 1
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


class ProbePlan:
    def __init__(self, sounds: Sounds, asked: SpeechSettings) -> None:
        self.sounds, self.artifacts = sounds, sounds.artifacts
        self.rows: list[ProbeRow] = []
        self.probes: dict[str, ProbeSpec] = {}
        self.cautions: list[str] = []
        tiers: dict[str, list[ProbeRow]] = {tier: [] for tier in _TIERS.values()}
        for clip in list(sounds.of):
            with sounds.leaving_out(clip):
                for tier, row in list(rows_of(clip, sounds)):
                    tiers[tier].append(row)
        sounds.announce_skipped()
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

    def tasks(self, settings: SpeechSettings) -> list[tuple[FeatureSource, AnyTask]]:
        spans = [(row.clip, row.span) for row in self.rows]
        self.activations = ActivationCache(self.sounds, settings, spans, pooled=True)
        # The tasks that make each probe's targets.
        self.targets = {"mel": self.activations.tasks(MEL), "phones": []}
        if embedder := settings.embedder:
            annotator = Annotator(embedder.weights, settings.parser or "")
            for name, own in self.tokens.items():
                key = digest(
                    "targets", _VERSION, name, (embedder.name, embedder.revision, settings.parser), own
                )
                self.targets[name] = [Task(annotator, key, (name, own), save=self.artifacts.save)]
        designs = {
            name: digest(
                name,
                [task.key for task in self.targets[name]],
                self._tokens(name),
                probe.rows.tolist(),
                [fold.key for fold in probe.folds],
                probe.components,
            )
            for name, probe in self.probes.items()
        }
        prober = Prober(memory_gb=_PROBER_GB)
        tasks: list[tuple[FeatureSource, AnyTask]] = []
        for source in sources_of(settings):
            payload = partial(self._inputs, source)
            for name, probe in self.probes.items():
                if (source, name) != (MEL, "mel"):
                    key = digest("probe", _VERSION, self.activations.identity(source), designs[name])
                    inputs = [*self.activations.tasks(source), *self.targets[name]]
                    tasks.append((source, Task(prober, key, probe, payload, inputs, self.artifacts.save)))
        return tasks

    def _add(self, tier: str, rows: Sequence[ProbeRow], asked: SpeechSettings) -> None:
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
            self.probes[name] = ProbeSpec(name, tier, places, folds, asked.components or None)

    def _tokens(self, name: str) -> list[Token]:
        return [self.rows[place].token for place in self.probes[name].rows]

    def _inputs(self, source: FeatureSource, probes: Sequence[ProbeSpec]) -> tuple[Array, dict[str, Array]]:
        """A layer's (row, feature), and each probe's (row, target)."""
        return np.vstack(self.activations.load(source)), {
            probe.name: self._targets(probe) for probe in probes
        }

    def _targets(self, probe: ProbeSpec) -> Array:
        if probe.name == "phones":
            return one_hot([words[0] for words, _ in self._tokens("phones")])
        if probe.name == "mel":
            return np.asarray(np.vstack(self.activations.load(MEL))[probe.rows])
        return np.asarray(self.artifacts.load(self.targets[probe.name][0].key, "values"))


def _is_installed(parser: str) -> bool:
    """Found without importing spaCy, which would bring torch."""
    return bool(
        find_spec("spacy") and (Path(parser).is_dir() or (parser.isidentifier() and find_spec(parser)))
    )
