"""Short recordings with their speakers, from a table or a folder, before any is opened."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

from predcouncil.errors import InputError
from predcouncil.files.audio import audio_files
from predcouncil.files.brain.recordings import path_in, seconds_in
from predcouncil.files.tables import read_table
from predcouncil.schemas.failure import Failure, leaving_out

_REQUIRED = ["audio|file|filename|path|wav", "speaker|speaker_id|talker"]
_OPTIONAL = ["label", "context", "onset", "offset", "item", "language", "words", "phones"]
# What lies beside a recording in the Montreal Forced Aligner's output, and in TIMIT.
_BESIDE = {"words": (".TextGrid", ".WRD", ".wrd"), "phones": (".TextGrid", ".PHN", ".phn")}


@dataclass(frozen=True)
class Clip:
    # How messages name it.
    place: str
    audio: Path
    speaker: str
    # What is said: a word, or a phone.
    label: str = ""
    # Only clips with the same are compared.
    context: str = ""
    # The part that counts, in seconds. A model hears the whole file.
    onset: float = 0
    offset: float = math.inf
    # How a table of human answers names it.
    item: str = ""
    language: str = ""
    # Alignments.
    words: Path | None = None
    phones: Path | None = None


def read_clips(path: Path, names: str | None = None) -> tuple[list[Clip], list[Failure]]:
    """`names` is for a folder: how its files are named, as in "{label}_{speaker}_{take}"."""
    if path.is_dir():
        pattern = _pattern(names) if names else None
        rows = {file.relative_to(path).as_posix(): file for file in audio_files(path)}
        entries = {place: _described(file, place, pattern) for place, file in rows.items()}
    elif names:
        raise InputError(f"--names is for a folder of recordings, and {path} is none.")
    else:
        table = read_table(path, _REQUIRED, _OPTIONAL)
        entries = {f"{path.name}, row {row}": cells.to_dict() for row, cells in table.iterrows()}
    if not entries:
        raise InputError(f"{path} holds no recordings.")
    clips, failures = [], list[Failure]()
    for place, cells in entries.items():
        with leaving_out(place, failures):
            if not cells:
                raise InputError(f"its name is not of the form {names}.")
            clips.append(_clip(place, cells, path if path.is_dir() else path.parent))
    return clips, failures


def _pattern(names: str) -> re.Pattern[str]:
    parts = re.split(r"\{(\w+)\}", names)
    fields = parts[1::2]
    if not fields or len(set(fields)) < len(fields) or not all(map(str.isidentifier, fields)):
        raise InputError(
            f"--names needs different fields in braces, as in {{label}}_{{speaker}}, not {names!r}."
        )
    pieces = [f"(?P<{part}>[^/]+?)" if index % 2 else re.escape(part) for index, part in enumerate(parts)]
    return re.compile(rf"(?:.*/)?{''.join(pieces)}(?:\.\w+)")


def _described(file: Path, place: str, pattern: re.Pattern[str] | None) -> dict[str, str]:
    """The row that a table would have for it, or nothing if it is misnamed. Its folder names its speaker."""
    if not (match := (pattern or re.compile(".*")).fullmatch(place)):
        return {}
    cells = {"speaker": file.absolute().parent.name, **match.groupdict(), "audio": str(file.absolute())}
    for column, suffixes in _BESIDE.items():
        beside = [each for each in map(file.absolute().with_suffix, suffixes) if each.is_file()]
        cells[column] = str(beside[0]) if beside else ""
    return cells


def _clip(place: str, cells: dict[str, str], folder: Path) -> Clip:
    audio = path_in(cells, "audio", folder)
    if not (audio and cells["speaker"]):
        raise InputError(f"{'speaker' if audio else 'audio'} is empty.")
    onset, offset = seconds_in(cells, "onset") or 0, seconds_in(cells, "offset")
    if onset < 0 or (offset is not None and offset <= onset):
        raise InputError(f"an onset of {onset:g} s and an offset of {offset} s span nothing.")
    return Clip(
        place=place,
        audio=audio,
        speaker=cells["speaker"],
        label=cells.get("label", ""),
        context=cells.get("context", ""),
        onset=onset,
        offset=offset or math.inf,
        item=cells.get("item", ""),
        language=cells.get("language", ""),
        words=path_in(cells, "words", folder),
        phones=path_in(cells, "phones", folder),
    )
