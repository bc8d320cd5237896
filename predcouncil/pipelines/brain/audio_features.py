"""Each recording's features from a speech model, extracted in excerpts, once for all who heard it."""

from collections.abc import Callable
from functools import cache

from more_itertools import chunked

from predcouncil.actors.graph import AnyTask, Task
from predcouncil.actors.roles import SpeechExtractor
from predcouncil.agents.speech.framing import Window, framing_of, statistics_of
from predcouncil.agents.speech.response import ResponseExtractor, Stimulus, glover_response, sample_at_volumes
from predcouncil.files.brain.runs import ScanRun
from predcouncil.pipelines.shared.audio import activations_key, excerpt_of
from predcouncil.schemas.array import Array
from predcouncil.schemas.record import digest
from predcouncil.schemas.space import StoredSound
from predcouncil.schemas.sweep import Block, Sweep, SweepModel
from predcouncil.store.artifacts import ArtifactStore

# Raised when a change in the code would give other features.
_VERSION = 1
# What a worker holds at once, however long the recording is.
_EXCERPT_SECONDS = 120


class AudioFeatureTasks:
    def __init__(self, artifacts: ArtifactStore, sweep: Sweep) -> None:
        self.artifacts, self.seed = artifacts, sweep.seed
        models = [model for model in sweep.models if model.modality == "audio"]
        # The log-mel control is the one with no name.
        self._roles = {
            model.title if model else None: SpeechExtractor(ResponseExtractor, model, self.seed)
            for model in (*models, None)
        }
        # All layers of one excerpt share a payload, and so are extracted together.
        self._tasks, self._payload = cache(self._new_tasks), cache(self._new_payload)
        self._moments = cache(lambda sound, framing: statistics_of(artifacts.sample_blocks(sound), framing))

    def tasks(self, block: Block, run: ScanRun) -> list[AnyTask]:
        return self._tasks(block, run.sound)

    def features(self, block: Block, run: ScanRun) -> Array:
        """(volume, feature)."""
        parts = [self.artifacts.load_all(task.key) for task in self.tasks(block, run)]
        assert all(parts), "a fit is sent only once its features are stored"
        return sample_at_volumes(list(filter(None, parts)), run.audio_times)

    def _new_tasks(self, block: Block, sound: StoredSound) -> list[AnyTask]:
        role, untrained = self._roles[block.model], block.variant == "untrained"
        source, framing = (
            activations_key(role.source, self.seed, untrained=untrained),
            framing_of(role.source),
        )
        tasks: list[AnyTask] = []
        for windows in chunked(
            framing.windows(sound.samples), max(1, int(_EXCERPT_SECONDS / framing.window))
        ):
            key = digest(
                "response", _VERSION, source, block.layer, sound.key, windows[0].kept.start, len(windows)
            )
            payload = self._payload(role.source, sound, tuple(windows), untrained)
            tasks.append(Task(role, key, block.layer, payload, save=self.artifacts.save))
        return tasks

    def _new_payload(
        self, model: SweepModel | None, sound: StoredSound, windows: tuple[Window, ...], untrained: bool
    ) -> Callable[[object], Stimulus]:
        def stimulus(_layers: object) -> Stimulus:
            framing = framing_of(model)
            excerpt = excerpt_of(self.artifacts, sound, framing, windows, self._moments(sound, framing))
            return Stimulus(excerpt, glover_response(framing), untrained)

        return stimulus
