"""A job's large results: files beside the store, which names them."""

import hashlib
import io
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from predcouncil.errors import InputError
from predcouncil.schemas.array import Array
from predcouncil.schemas.artifacts import Arrays, Fingerprint
from predcouncil.schemas.record import digest
from predcouncil.store.database import Store

FOLDER = "work"


@dataclass(frozen=True)
class Shelf:
    store: Store

    def stored(self, key: str) -> Arrays | None:
        """A result whose file has been deleted is forgotten, so that it is made again."""
        found = self.store.result(key, Arrays)
        if found and not (self.store.folder / found.file).is_file():
            self.store.forget(key)
            return None
        return found

    def forget_lost(self, keys: Iterable[str]) -> None:
        """Call it before the coordinator counts on these results."""
        for key in keys:
            self.stored(key)

    def keep(self, arrays: Mapping[str, Array], remark: str = "") -> Arrays:
        content = io.BytesIO()
        np.savez(content, allow_pickle=False, **arrays)
        file = _file_for(content.getvalue())
        self.store.files.write(file, content.getvalue())
        return Arrays(file=file, remark=remark)

    def discard(self, file: str) -> None:
        """Delete what `keep` wrote. Its name shows that it is unchanged, even where no record was kept."""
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


def _file_for(content: bytes) -> str:
    name = hashlib.sha256(content).hexdigest()[:32]
    return f"{FOLDER}/{name[:2]}/{name}.npz"
