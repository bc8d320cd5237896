"""The files of a run, and which of them are held out."""

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from predcouncil.errors import InputError
from predcouncil.files.audio import SUFFIXES, audio_files
from predcouncil.files.corpus import find_books
from predcouncil.files.tables import read_table
from predcouncil.schemas.record import digest
from predcouncil.schemas.training import Ctc, LongRange, Training

# What transformers' CTC tokenizer reads as a space.
_WORD_BREAK = "|"


@dataclass(frozen=True)
class DataFile:
    path: Path
    content: str
    labels: tuple[str, ...] = ()


@dataclass(frozen=True)
class DataFiles:
    """`held_out` is empty if the settings name none."""

    data: Sequence[DataFile]
    held_out: Sequence[DataFile]

    @property
    def key(self) -> str:
        return digest([[(each.content, each.labels) for each in part] for part in (self.data, self.held_out)])


def find_sources(settings: Training, fingerprint: Callable[[Path], str]) -> DataFiles:
    """Ordered by content, not by name. A copy counts once, and a held-out file is never trained on."""

    def by_content(paths: Sequence[Path]) -> dict[str, DataFile]:
        found: dict[str, DataFile] = {}
        for path, labels in _listed(settings, paths):
            source = DataFile(path, fingerprint(path), labels)
            if found.setdefault(source.content, source).labels != labels:
                raise InputError(
                    f"{path} has another transcript than {found[source.content].path}, its copy."
                )
        return dict(sorted(found.items()))

    data, held_out = by_content(settings.data), by_content(settings.held_out)
    if not (kept := [source for content, source in data.items() if content not in held_out]):
        raise InputError("Every file of `data` is also in `held_out`, so none is left to train on.")
    return DataFiles(kept, list(held_out.values()))


def _listed(settings: Training, paths: Sequence[Path]) -> Iterable[tuple[Path, tuple[str, ...]]]:
    if isinstance(settings, Ctc):
        return [row for path in paths for row in _transcripts(path, settings)]
    if isinstance(settings, LongRange):
        return [(book, ()) for book in find_books(paths)]
    return [(sound, ()) for path in paths for sound in _sounds(path)]


def _sounds(path: Path) -> list[Path]:
    if not (found := audio_files(path) if path.is_dir() else [path]):
        raise InputError(f"{path} holds no sound file ({', '.join(SUFFIXES)}).")
    return found


def _transcripts(path: Path, settings: Ctc) -> list[tuple[Path, tuple[str, ...]]]:
    if path.is_dir() or path.suffix.lower() in SUFFIXES:
        raise InputError(f"{path} is no table. CTC needs one with the columns audio and text.")
    table, rows = read_table(path, ["audio|path|file", "text|transcript|sentence|phones"]), []
    if table.empty:
        raise InputError(f"{path} has no rows.")
    for row, audio, text in table[["audio", "text"]].itertuples():
        if not (audio and text):
            raise InputError(f"{path}, row {row}: {'text' if audio else 'audio'} is blank.")
        words = unicodedata.normalize("NFC", text).split()
        labels = words if settings.labels == "phones" else _WORD_BREAK.join(words)
        if not (sound := path.parent / Path(audio).expanduser()).is_file():
            raise InputError(f"{path}, row {row}: {sound} does not exist.")
        rows.append((sound, tuple(labels)))
    return rows
