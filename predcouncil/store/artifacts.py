"""A job's large results: files beside the database, which names them."""

import hashlib
import io
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from predcouncil.errors import InputError
from predcouncil.schemas.array import Array
from predcouncil.schemas.artifacts import Arrays, Fingerprint
from predcouncil.schemas.record import digest
from predcouncil.schemas.space import SAMPLE_RATE, StoredScan, StoredSound
from predcouncil.store.database import Store

FOLDER = "work"
_BLOCK_SAMPLES = 2**19
_SHORTEST_SECONDS = 0.05


@dataclass(frozen=True)
class ArtifactStore:
    """It holds named arrays, and scans and sounds in files that can be read in parts."""

    store: Store

    def exists(self, key: str) -> bool:
        """A result whose file has been deleted is forgotten, so that it is computed again."""
        query = "SELECT json_extract(value, '$.file') FROM results WHERE key = ?"
        row = self.store.db.execute(query, (key,)).fetchone()
        if row and row[0] and not (self.store.folder / row[0]).is_file():
            self.store.forget(key)
            return False
        return row is not None

    def find(self, key: str) -> Arrays | None:
        return self.store.result(key, Arrays) if self.exists(key) else None

    def save(self, arrays: Mapping[str, Array], remark: str = "") -> Arrays:
        content = io.BytesIO()
        np.savez(content, allow_pickle=False, **arrays)
        file = _file_for(content.getvalue())
        self.store.files.write(file, content.getvalue())
        return Arrays(file=file, remark=remark)

    def discard(self, file: str) -> None:
        """Delete what `save` wrote. Its name shows that it is unchanged, even where no record was kept."""
        path, files = self.store.folder / file, self.store.files
        if not files.under(file) and path.is_file() and _file_for(content := path.read_bytes()) == file:
            files.recognise(file, content)
        files.discard(file)

    def load(self, key: str, name: str) -> Array | None:
        if not (found := self.store.result(key, Arrays)):
            return None
        with np.load(self.store.folder / found.file) as arrays:
            return np.asarray(arrays[name])

    def load_all(self, key: str) -> dict[str, Array] | None:
        if not (found := self.store.result(key, Arrays)):
            return None
        with np.load(self.store.folder / found.file) as arrays:
            return dict(arrays)

    def fingerprint(self, path: Path) -> str:
        """A hash of a file's content, which is read again only when its size or times have changed."""
        try:
            facts = path.stat()
            key = digest("file", str(path.resolve()), facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns)
            if not (known := self.store.result(key, Fingerprint)):
                with path.open("rb") as stream:
                    known = Fingerprint(sha256=hashlib.file_digest(stream, "sha256").hexdigest())
                self.store.save(key, known)
        except FileNotFoundError:
            raise InputError(f"{path} does not exist.") from None
        except (PermissionError, IsADirectoryError, NotADirectoryError) as error:
            raise InputError(f"{path} cannot be read: {error.strerror}.") from error
        return known.sha256

    def sound(self, path: Path) -> StoredSound:
        """The file's sound, which is decoded only once."""
        from predcouncil.files.audio import audio_blocks

        key = digest("sound", SAMPLE_RATE, self.fingerprint(path))
        if self.exists(key) and (found := self.store.result(key, StoredSound)):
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

    def samples(self, sound: StoredSound, span: range) -> Array:
        skipped = span.start * np.dtype(np.float32).itemsize
        return np.fromfile(self.store.folder / sound.file, np.float32, len(span), offset=skipped)

    def sample_blocks(self, sound: StoredSound) -> Iterator[Array]:
        for start in range(0, sound.samples, _BLOCK_SAMPLES):
            yield self.samples(sound, range(sound.samples)[start : start + _BLOCK_SAMPLES])

    def save_scan_array(self, name: str, array: Array) -> str:
        file = f"{FOLDER}/scans/{name}.npy"
        with self.store.files.replacing(file) as partial:
            np.save(partial, array)
        return file

    def scan(self, key: str) -> StoredScan | None:
        found = self.store.result(key, StoredScan)
        whole = found and all((self.store.folder / file).is_file() for file in (found.file, found.targets))
        return found if whole else None

    def targets(self, scan: StoredScan) -> Array:
        return np.asarray(np.load(self.store.folder / scan.targets))

    def responses(self, scan: StoredScan, targets: Array) -> Array:
        """(volume, target), with NaN for the targets that the scan lacks."""
        own = self.targets(scan)
        rows = np.searchsorted(own, targets).clip(max=len(own) - 1)
        values = np.asarray(np.load(self.store.folder / scan.file, mmap_mode="r")[rows])
        values[own[rows] != targets] = np.nan
        return values.T


def _file_for(content: bytes) -> str:
    name = hashlib.sha256(content).hexdigest()[:32]
    return f"{FOLDER}/{name[:2]}/{name}.npz"
