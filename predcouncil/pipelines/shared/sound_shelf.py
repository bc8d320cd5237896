"""A shelf that also holds sound, decoded once to files that can be read in parts."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from predcouncil.agents.speech.framing import Excerpt, Framing, Moments, Window, moments_of
from predcouncil.errors import InputError
from predcouncil.files.audio import audio_blocks
from predcouncil.pipelines.shared.shelf import FOLDER, Shelf
from predcouncil.schemas.array import Array
from predcouncil.schemas.record import digest
from predcouncil.schemas.space import SAMPLE_RATE, StoredSound

_BLOCK_SAMPLES = 2**19
_SHORTEST_SECONDS = 0.05


class SoundShelf(Shelf):
    def sound(self, path: Path) -> StoredSound:
        key = digest("sound", SAMPLE_RATE, self.fingerprint(path))
        if (found := self.store.result(key, StoredSound)) and (self.store.folder / found.file).is_file():
            return found
        file, samples, audible = f"{FOLDER}/sounds/{key}.f32", 0, False
        with self.store.files.replacing(file) as partial, partial.open("wb") as stream:
            for block in audio_blocks(path, SAMPLE_RATE):
                stream.write(block.tobytes())
                samples, audible = samples + len(block), audible or bool(block.any())
            if not audible:
                raise InputError(f"{path} is silent.")
            if samples < _SHORTEST_SECONDS * SAMPLE_RATE:
                raise InputError(f"{path} lasts under {_SHORTEST_SECONDS} s.")
        self.store.save(key, sound := StoredSound(file=file, key=key, samples=samples))
        return sound

    def moments(self, sound: StoredSound, framing: Framing) -> Moments:
        return moments_of(self._blocks(sound), framing)

    def excerpt(
        self, sound: StoredSound, framing: Framing, windows: Sequence[Window], moments: Moments
    ) -> Excerpt:
        span = framing.samples(range(windows[0].heard.start, windows[-1].heard.stop))
        return Excerpt(self._samples(sound, span), tuple(windows), moments)

    def _samples(self, sound: StoredSound, span: range) -> Array:
        skipped = span.start * np.dtype(np.float32).itemsize
        return np.fromfile(self.store.folder / sound.file, np.float32, len(span), offset=skipped)

    def _blocks(self, sound: StoredSound) -> Iterator[Array]:
        for start in range(0, sound.samples, _BLOCK_SAMPLES):
            yield self._samples(sound, range(sound.samples)[start : start + _BLOCK_SAMPLES])
