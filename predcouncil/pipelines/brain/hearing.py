"""Each recording's features for speech models, made an excerpt at a time, once for all who heard it."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial

from more_itertools import chunked

from predcouncil.actors.coordinator import Coordinator
from predcouncil.actors.work import Batch
from predcouncil.agents.speech.framing import Window, framing_of
from predcouncil.agents.speech.response import ResponseExtractor, Stimulus, at_volumes, glover_response
from predcouncil.files.brain.runs import ScanRun
from predcouncil.pipelines.brain.shelf import ScanShelf
from predcouncil.pipelines.shared.batches import submit_all
from predcouncil.pipelines.shared.listeners import hearing_key, listening_role
from predcouncil.schemas.array import Array
from predcouncil.schemas.record import digest
from predcouncil.schemas.space import StoredSound
from predcouncil.schemas.sweep import Block, Sweep

# Raised when a change in the code would give other features.
_VERSION = 1
# What a worker holds at once, however long the recording is.
_EXCERPT_SECONDS = 120


class Hearing:
    def __init__(self, coordinator: Coordinator, shelf: ScanShelf, sweep: Sweep) -> None:
        self.coordinator, self.shelf, self.seed = coordinator, shelf, sweep.seed
        models = [model for model in sweep.models if model.modality == "audio"]
        # The log-mel control is the one with no name.
        self.models = {model.title: model for model in models} | ({None: None} if models else {})
        self.roles = {
            name: listening_role(ResponseExtractor, model, self.seed) for name, model in self.models.items()
        }
        self._keys, self._moments = cache(self._excerpt_keys), cache(shelf.moments)

    def submit(
        self, model: str | None, blocks: Iterable[Block], runs: Sequence[ScanRun], then: Callable[[], None]
    ) -> None:
        """`then` is called once all that a model owes these blocks is done or has failed."""
        blocks, batches = list(dict.fromkeys(blocks)), []
        for variant in sorted({block.variant for block in blocks}):
            own = [block for block in blocks if block.variant == variant]
            for sound in dict.fromkeys(run.sound for run in runs if run.sound):
                for index, windows in enumerate(self._excerpts(model, sound)):
                    units = {self._keys(block, sound)[index]: block.layer for block in own}
                    stimulus = partial(self._stimulus, own[0], sound, windows)
                    batches.append(Batch(self.roles[model], units, stimulus, self.shelf.keep))
        submit_all(self.coordinator, self.shelf, batches, then)

    def keys(self, block: Block, run: ScanRun) -> list[str]:
        return self._keys(block, run.sound)

    def features(self, block: Block, run: ScanRun) -> Array:
        """(volume, feature)."""
        parts = [self.shelf.load_all(key) for key in self.keys(block, run)]
        assert all(parts), "a fit is sent only once its features are stored"
        return at_volumes(list(filter(None, parts)), run.audio_times)

    def _excerpts(self, name: str | None, sound: StoredSound) -> list[tuple[Window, ...]]:
        framing = framing_of(self.models[name])
        size = max(1, int(_EXCERPT_SECONDS / framing.window))
        return list(map(tuple, chunked(framing.windows(sound.samples), size)))

    def _excerpt_keys(self, block: Block, sound: StoredSound) -> list[str]:
        source = hearing_key(self.models[block.model], self.seed, untrained=block.variant == "untrained")
        return [
            digest("response", _VERSION, source, block.layer, sound.key, each[0].kept.start, len(each))
            for each in self._excerpts(block.model, sound)
        ]

    def _stimulus(self, block: Block, sound: StoredSound, windows: tuple[Window, ...]) -> Stimulus:
        framing = framing_of(self.models[block.model])
        excerpt = self.shelf.excerpt(sound, framing, windows, self._moments(sound, framing))
        return Stimulus(excerpt, glover_response(framing), block.variant == "untrained")
