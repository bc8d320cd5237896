"""What probes and ABX share: each layer's activations within spans of clips."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, partial

from more_itertools import constrained_batches

from predcouncil.actors.graph import AnyTask, Task
from predcouncil.actors.roles import SpeechExtractor
from predcouncil.agents.speech.framing import framing_of, statistics_of
from predcouncil.agents.speech.spans import Span, SpanExtractor, SpanInputs, unpack_spans
from predcouncil.files.speech.clips import Clip
from predcouncil.pipelines.shared.audio import activations_key, excerpt_of
from predcouncil.pipelines.speech.sounds import Sounds
from predcouncil.schemas.array import Array
from predcouncil.schemas.failure import Failure
from predcouncil.schemas.record import digest
from predcouncil.schemas.space import SAMPLE_RATE
from predcouncil.schemas.speech import MEL, FeatureSource, SpeechSettings
from predcouncil.schemas.sweep import SweepModel
from predcouncil.store.database import Store
from predcouncil.wording import listing

_BATCH_SAMPLES = 90 * SAMPLE_RATE


def sources_of(settings: SpeechSettings) -> list[FeatureSource]:
    sources = [
        FeatureSource(model.title, weights, layer)
        for model in settings.models
        for weights in ("trained", "untrained")
        if (weights == "untrained" if model.untrained else weights == "trained" or settings.controls)
        for layer in model.layers or ()
    ]
    return [*sources, MEL] if settings.controls else sources


def failures_of(store: Store, tasks: Iterable[tuple[FeatureSource, AnyTask]]) -> list[Failure]:
    """Those with the same cause are named together."""
    causes = defaultdict(set)
    for source, task in tasks:
        if fault := store.fault(task.key):
            causes[fault.cause].add(source.model)
    return [Failure(item=listing(sorted(models)), cause=cause) for cause, models in causes.items()]


class ActivationCache:
    def __init__(
        self, sounds: Sounds, settings: SpeechSettings, spans: Sequence[tuple[Clip, Span]], *, pooled: bool
    ) -> None:
        self.artifacts, self.seed, self.pooled = sounds.artifacts, settings.seed, pooled
        self._roles = {
            model.title if model else MEL.model: SpeechExtractor(SpanExtractor, model, self.seed)
            for model in (*settings.models, None)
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
        # All layers of one chunk share a payload, and so are extracted together.
        self._payload = cache(partial(partial, self._span_inputs))
        self.tasks = cache(self._new_tasks)

    def identity(self, source: FeatureSource) -> str:
        """A hash of what `load` gives."""
        return digest([task.key for task in self.tasks(source)], self._order)

    def load(self, source: FeatureSource) -> list[Array]:
        """Each span's (row, feature), in the order given."""
        found = unpack_spans([self.artifacts.load_all(task.key) or {} for task in self.tasks(source)])
        return [rows for _, rows in sorted(zip(self._places, found, strict=True), key=lambda pair: pair[0])]

    def _new_tasks(self, source: FeatureSource) -> list[AnyTask]:
        role, untrained = self._roles[source.model], source.weights == "untrained"
        weights = activations_key(role.source, self.seed, untrained=untrained)
        return [
            Task(
                role,
                digest("spans", weights, source.layer, self.pooled, chunk),
                source.layer,
                self._payload(role.source, untrained, index),
                save=self.artifacts.save,
            )
            for index, chunk in enumerate(self._digests)
        ]

    def _span_inputs(
        self, model: SweepModel | None, untrained: bool, index: int, _layers: object
    ) -> SpanInputs:
        framing, excerpts = framing_of(model), []
        for sound, _ in self._chunks[index]:
            windows = list(framing.windows(sound.samples))
            moments = statistics_of(self.artifacts.sample_blocks(sound), framing)
            excerpts.append(excerpt_of(self.artifacts, sound, framing, windows, moments))
        return SpanInputs(excerpts, [spans for _, spans in self._chunks[index]], self.pooled, untrained)
