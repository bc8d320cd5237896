"""Every write and deletion in a job's folder. Only what we wrote, and is still as we wrote it, may go.

Anything else in the way is renamed to NAME.kept, and named in a warning. The record of what we wrote is a
file of its own, because a file outlasts a database transaction that is rolled back.
"""

import hashlib
import json
import logging
import os
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from predcouncil.errors import InputError
from predcouncil.files import atomic
from predcouncil.schemas.names import readable

if TYPE_CHECKING:
    import pandas as pd

RECORD = ".predcouncil.written"
# In place of a digest: a folder that we made, and a file of ours whose content went unrecorded.
_FOLDER, _UNKNOWN = "folder", "unknown"

_log = logging.getLogger("predcouncil")


def file_digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


class OwnFiles:
    """Names are relative to `folder`, with forward slashes. The caller holds the folder's lock."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._changed = False

    def is_ours(self, name: str) -> bool:
        return name in self._written and _digest_of(self.folder / name) in self._written[name]

    def refuse_others(self, names: Iterable[str]) -> None:
        """Stop a job that would have to move any of these aside."""
        if taken := [
            name for name in names if os.path.lexists(self.folder / name) and not self.is_ours(name)
        ]:
            raise InputError(
                f"{self.folder / taken[0]} is in the way of a result, and is not as predcouncil wrote it."
                + (f" The same goes for {', '.join(taken[1:])}." if taken[1:] else "")
                + " Use another folder, or move what is in the way."
            )

    @contextmanager
    def replacing(self, name: str) -> Iterator[Path]:
        """Yield a path to write to, which takes the name if the block ends well."""
        self._make_parents(name)
        path = self.folder / name
        with atomic.replacing(path) as draft:
            yield draft
            digest = file_digest(draft)
            if os.path.lexists(path) and _digest_of(path) not in {digest, *self._written.get(name, ())}:
                self._keep_aside(name)
            # Noted first, so that after a kill both the old content and the new are known as ours.
            self._note(name, digest)
        self._written[name] = {digest}

    def write(self, name: str, content: str | bytes) -> None:
        """A file that already holds `content` is left alone, with its time."""
        content = readable(content).encode() if isinstance(content, str) else content
        if not self.recognise(name, content):
            with self.replacing(name) as draft:
                draft.write_bytes(content)

    def write_table(self, name: str, frame: "pd.DataFrame") -> None:
        # It brings pandas, and `status` has no use for that.
        from predcouncil.files.tables import write_table

        write_table(frame, self.folder / name, lambda _: self.replacing(name))

    def recognise(self, name: str, content: bytes) -> bool:
        """Whether the file holds just what we would write. It then counts as ours, recorded or not."""
        digest = hashlib.sha256(content).hexdigest()
        if same := _digest_of(self.folder / name) == digest:
            self._note(name, digest)
        return same

    def inherit(self, names: Iterable[str]) -> None:
        """Take on files that a version with no record wrote. They may have been edited, so none is lost."""
        for name in names:
            if name not in self._written and os.path.lexists(self.folder / name):
                self._note(name, _UNKNOWN)

    def under(self, folder: str) -> list[str]:
        """What is recorded of a folder and its content, each folder after what it holds."""
        return sorted((name for name in self._written if f"{name}/".startswith(f"{folder}/")), reverse=True)

    def discard(self, name: str) -> None:
        """Delete a file of ours, or an empty folder of ours. What we never wrote stays where it is."""
        path = self.folder / name
        if name not in self._written:
            return
        if _FOLDER in self._written[name]:
            with suppress(OSError):
                path.rmdir()
            if path.is_dir():
                return
        elif self.is_ours(name):
            path.unlink()
        elif os.path.lexists(path):
            # Under its old name it would pass for a current result, or for a paper to read.
            self._keep_aside(name)
        del self._written[name]
        self._changed = True

    def discard_drafts(self, folders: str, names: str) -> None:
        """Delete what a kill left half written. Both arguments are glob patterns."""
        for draft in self.folder.glob(f"{folders}/{atomic.DRAFT}{names}"):
            draft.unlink()

    def clear(self, folder: str, but: Container[str] = ()) -> None:
        for name in self.under(folder):
            if name not in but:
                self.discard(name)

    def close(self) -> None:
        """Shorten the record to what stands now."""
        if self._changed:
            lines = (_line(name, digest) for name, digests in self._written.items() for digest in digests)
            # The longer record is as good, and a full disk must not hide the job's own error.
            with suppress(OSError):
                atomic.write_file(self.folder / RECORD, "".join(lines))

    @cached_property
    def _written(self) -> dict[str, set[str]]:
        written: dict[str, set[str]] = {}
        path = self.folder / RECORD
        for line in path.read_bytes().splitlines() if path.is_file() else ():
            # A kill may cut a line short. Its file then counts as the user's.
            with suppress(ValueError, TypeError, AttributeError):
                name, digest = json.loads(line)
                if not {"", ".."} & set(name.split("/")):
                    written.setdefault(name, set()).add(digest)
        return written

    def _note(self, name: str, digest: str) -> None:
        if digest not in self._written.get(name, ()):
            with (self.folder / RECORD).open("a", encoding="ascii") as record:
                record.write(_line(name, digest))
            self._written.setdefault(name, set()).add(digest)
            self._changed = True

    def _make_parents(self, name: str) -> None:
        for parent in reversed(Path(name).parents[:-1]):
            if not (path := self.folder / parent).is_dir():
                if os.path.lexists(path):
                    self._keep_aside(parent.as_posix())
                path.mkdir()
                self._note(parent.as_posix(), _FOLDER)

    def _keep_aside(self, name: str) -> None:
        path = self.folder / name
        # The ending comes last, so that nothing takes the file for a paper, a book or a model's weights.
        places = (path.with_name(f"{path.name}.kept" + f"-{n}" * (n > 1)) for n in count(1))
        place = path.rename(next(each for each in places if not os.path.lexists(each)))
        edited = self._written.get(name, set()) - {_UNKNOWN}
        cause = "was changed after predcouncil wrote it" if edited else "may hold work of yours"
        _log.warning("%s %s, so it is kept as %s.", path, cause, place.name)


def _digest_of(path: Path) -> str | None:
    """None for all but a plain file that can be read. We write no links."""
    try:
        return file_digest(path) if path.is_file() and not path.is_symlink() else None
    except PermissionError:
        return None


def _line(name: str, digest: str) -> str:
    # The break comes first, so that a line that was cut short does not spoil the next.
    return "\n" + json.dumps([name, digest])
