"""What probes and ABX share: each layer's activations within spans of clips, and the work that follows."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from typing import Any

from more_itertools import constrained_batches

from predcouncil.actors.coordinator import Coordinator
from predcouncil.actors.work import Batch, Role
from predcouncil.agents.speech.framing import framing_of
from predcouncil.agents.speech.spans import Span, SpanExtractor, SpanInputs, spans_in
from predcouncil.files.speech.clips import Clip
from predcouncil.pipelines.shared.batches import submit_all
from predcouncil.pipelines.shared.listeners import hearing_key, listening_role
from predcouncil.pipelines.speech.sounds import Sounds
from predcouncil.schemas.array import Array
from predcouncil.schemas.failure import Failure
from predcouncil.schemas.record import digest
from predcouncil.schemas.space import SAMPLE_RATE, StoredSound
from predcouncil.schemas.speech import MEL, FeatureSource, SpeechSettings
from predcouncil.schemas.sweep import SweepModel
from predcouncil.wording import listing

_BATCH_SAMPLES = 90 * SAMPLE_RATE

_Chunk = Sequence[tuple[StoredSound, list[Span]]]


@dataclass(frozen=True, eq=False)
class Task:
    """A unit of work on one source's activations, which may wait for other results too."""

    source: FeatureSource
    key: str
    item: Any
    waits_for: Sequence[str] = ()


def sources_of(settings: SpeechSettings) -> list[FeatureSource]:
    sources = [
        FeatureSource(model.title, weights, layer)
        for model in settings.models
        for weights in ("trained", "untrained")
        if (weights == "untrained" if model.untrained else weights == "trained" or settings.controls)
        for layer in model.layers or ()
    ]
    return [*sources, MEL] if settings.controls else sources


class Bench:
    def __init__(
        self, sounds: Sounds, settings: SpeechSettings, spans: Sequence[tuple[Clip, Span]], *, pooled: bool
    ) -> None:
        self.shelf, self.seed, self.pooled = sounds.shelf, settings.seed, pooled
        self.coordinator = Coordinator(self.shelf.store, sounds.observer)
        self.models: dict[str, SweepModel | None] = {model.title: model for model in settings.models}
        self.models[MEL.model] = None
        self.roles = {
            name: listening_role(SpanExtractor, model, self.seed) for name, model in self.models.items()
        }
        places = defaultdict(list)
        for place, (clip, _) in enumerate(spans):
            places[sounds.of[clip]].append(place)
        # Files of like length travel together, and can then share a pass through the model.
        files = sorted(places, key=lambda sound: (sound.samples, sound.key))
        self._places = [place for sound in files for place in places[sound]]
        chunks = constrained_batches(files, _BATCH_SAMPLES, get_len=lambda sound: sound.samples, strict=False)
        self._chunks = [
            [(sound, [spans[place][1] for place in places[sound]]) for sound in chunk] for chunk in chunks
        ]
        self._digests = [digest([(sound.key, own) for sound, own in chunk]) for chunk in self._chunks]
        self._order = digest(self._places)

    def keys(self, source: FeatureSource) -> list[str]:
        heard = hearing_key(self.models[source.model], self.seed, untrained=source.weights == "untrained")
        return [digest("spans", heard, source.layer, self.pooled, chunk) for chunk in self._digests]

    def identity(self, source: FeatureSource) -> str:
        """A hash of what `activations` gives."""
        return digest(self.keys(source), self._order)

    def activations(self, source: FeatureSource) -> list[Array]:
        """Each span's (row, feature), in the order given."""
        found = spans_in([self.shelf.load_all(key) or {} for key in self.keys(source)])
        return [rows for _, rows in sorted(zip(self._places, found, strict=True), key=lambda pair: pair[0])]

    def run(
        self,
        role: Role,
        tasks: Sequence[Task],
        shared: Callable[[FeatureSource], Any],
        first: Sequence[Batch] = (),
    ) -> list[Failure]:
        """Hear what the missing tasks need, and send each to `role` once its inputs are stored."""
        store, waiting = self.shelf.store, [task for task in tasks if not self.shelf.stored(task.key)]
        needs = {task: [*self.keys(task.source), *task.waits_for] for task in waiting}
        feeders = (*dict.fromkeys(batch.role for batch in first), *self.roles.values())
        role = replace(role, after=feeders)
        self.shelf.forget_lost({key for keys in needs.values() for key in keys})

        def advance() -> None:
            ready = [task for task in waiting if all(map(store.has, needs[task]))]
            waiting[:] = [task for task in waiting if task not in ready]
            for source, own in groupby(ready, lambda task: task.source):
                units = {task.key: task.item for task in own}
                self.coordinator.submit(Batch(role, units, partial(shared, source), self.shelf.keep))

        wanted = list(dict.fromkeys(task.source for task in waiting))
        if MEL not in wanted and any(self.keys(MEL)[0] in task.waits_for for task in waiting):
            wanted.append(MEL)
        submit_all(self.coordinator, self.shelf, first if waiting else (), advance)
        for _, sources in groupby(wanted, lambda source: source[:2]):
            submit_all(self.coordinator, self.shelf, self._batches(list(sources)), advance)
        self.coordinator.run([*feeders, role])
        causes = defaultdict(set)
        for task, keys in needs.items():
            for fault in filter(None, map(store.fault, [task.key, *keys])):
                causes[fault.cause].add(task.source.model)
        return [Failure(item=listing(sorted(models)), cause=cause) for cause, models in causes.items()]

    def _batches(self, sources: Sequence[FeatureSource]) -> list[Batch]:
        """For layers of one set of weights."""
        keys: Mapping[FeatureSource, list[str]] = {source: self.keys(source) for source in sources}
        return [
            Batch(
                self.roles[sources[0].model],
                {keys[source][index]: source.layer for source in sources},
                partial(self._sample, sources[0], chunk),
                self.shelf.keep,
            )
            for index, chunk in enumerate(self._chunks)
        ]

    def _sample(self, source: FeatureSource, chunk: _Chunk) -> SpanInputs:
        framing = framing_of(self.models[source.model])
        excerpts = [
            self.shelf.excerpt(
                sound, framing, list(framing.windows(sound.samples)), self.shelf.moments(sound, framing)
            )
            for sound, _ in chunk
        ]
        return SpanInputs(excerpts, [spans for _, spans in chunk], self.pooled, source.weights == "untrained")
