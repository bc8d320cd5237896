"""The scans that a sweep names, before any is opened."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from predcouncil.errors import InputError
from predcouncil.files.audio import SUFFIXES
from predcouncil.files.tables import number_in, read_table
from predcouncil.schemas.failure import Failure, leaving_out

# The story of a row that names none.
UNNAMED = "story"
_COLUMNS = ["subject|sub|participant|participant_id|subject_id", "bold"]
_OPTIONAL = ["story", "tr", "offset", "words", "audio", "bold_right", "mask", "language"]
_LEFT_TO_RIGHT = {"hemi-L": "hemi-R", "lh.": "rh.", "_left": "_right", ".L.": ".R."}


@dataclass(frozen=True)
class Recording:
    # How messages name it.
    place: str
    subject: str
    story: str
    # One file, or the left and right hemispheres.
    bold: tuple[Path, ...]
    words: Path | None
    # None: as the scan's own files say.
    tr: float | None = None
    # The stimulus time of the first volume.
    offset: float = 0
    mask: Path | None = None
    # The kinds of fMRIPrep's confounds to regress out.
    confounds: tuple[str, ...] = ()
    audio: Path | None = None
    # The stimulus time at which the audio starts.
    audio_onset: float = 0
    # The listener's own.
    language: str = ""


def read_recordings(path: Path) -> tuple[list[Recording], list[Failure]]:
    if not path.is_file():
        raise InputError(f"The recordings table {path} does not exist.")
    recordings, failures = [], list[Failure]()
    table = read_table(path, _COLUMNS, _OPTIONAL)
    if not {"words", "audio"} & set(table):
        raise InputError(f"{path} has no column words or audio. It has: {', '.join(table)[:200]}")
    for row, cells in table.iterrows():
        place = f"{path.name}, row {row}"
        with leaving_out(place, failures):
            recordings.append(_recording(place, cells.to_dict(), path.parent))
    return recordings, failures


def is_there(path: Path) -> bool:
    """For a file that may be absent. A link to nothing is meant to be there, so it is a fault."""
    if path.is_symlink() and not path.exists():
        raise InputError(
            f"{path} is a link whose content is missing. With DataLad, fetch it by `datalad get`."
        )
    return path.is_file()


def hemispheres(path: Path) -> tuple[Path, ...]:
    """A left hemisphere's file brings the right one's, if that lies beside it."""
    twins = [path.with_name(path.name.replace(*names)) for names in _LEFT_TO_RIGHT.items()]
    right = [twin for twin in twins if twin != path and is_there(twin)]
    return (path, *right[:1]) if path.suffix.lower() in (".gii", ".annot") else (path,)


def path_in(cells: Mapping[str, str], column: str, folder: Path) -> Path | None:
    # A table typed on Windows may be read elsewhere.
    return folder / Path(cells[column].replace("\\", "/")).expanduser() if cells.get(column) else None


def seconds_in(cells: Mapping[str, str], column: str) -> float | None:
    value = number_in(cells.get(column, ""))
    if value is None or math.isinf(value):
        raise InputError(f"{column} should be a number of seconds, not {cells[column]!r}.")
    return None if math.isnan(value) else value


def _recording(place: str, cells: dict[str, str], folder: Path) -> Recording:
    bold, right, words, audio, mask = (
        path_in(cells, column, folder) for column in ("bold", "bold_right", "words", "audio", "mask")
    )
    if not (cells["subject"] and bold):
        raise InputError(f"{'bold' if cells['subject'] else 'subject'} is empty.")
    if words and words.suffix.lower() in SUFFIXES:
        words, audio = None, audio or words
    return Recording(
        place=place,
        subject=cells["subject"],
        story=cells.get("story") or UNNAMED,
        bold=(bold, right) if right else hemispheres(bold),
        words=words,
        tr=seconds_in(cells, "tr"),
        offset=seconds_in(cells, "offset") or 0,
        mask=mask,
        audio=audio,
        language=cells.get("language", ""),
    )
