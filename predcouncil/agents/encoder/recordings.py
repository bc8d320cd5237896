"""The scans that a sweep names, before any is opened."""

import math
from dataclasses import dataclass
from pathlib import Path

from predcouncil.errors import InputError
from predcouncil.files.tables import number_in, read_table
from predcouncil.schemas.literature import Failure

_COLUMNS = ["subject|sub|participant|participant_id|subject_id", "bold", "words|audio"]
_LEFT_TO_RIGHT = {"hemi-L": "hemi-R", "lh.": "rh.", "_left": "_right", ".L.": ".R."}


@dataclass(frozen=True)
class Recording:
    # How messages name it.
    place: str
    subject: str
    story: str
    # One file, or the left and right hemispheres.
    bold: tuple[Path, ...]
    words: Path
    # None: as the scan's own files say.
    tr: float | None = None
    # The stimulus time of the first volume.
    offset: float = 0
    mask: Path | None = None
    # The kinds of fMRIPrep's confounds to regress out.
    confounds: tuple[str, ...] = ()


def read_recordings(path: Path) -> tuple[list[Recording], list[Failure]]:
    if not path.is_file():
        raise InputError(f"The recordings table {path} does not exist.")
    recordings, failures = [], []
    for row, cells in read_table(path, _COLUMNS).iterrows():
        place = f"{path.name}, row {row}"
        try:
            recordings.append(_recording(place, cells.to_dict(), path.parent))
        except InputError as error:
            failures.append(Failure(item=place, cause=str(error)))
    return recordings, failures


def hemispheres(path: Path) -> tuple[Path, ...]:
    """A left hemisphere's file brings the right one's, if that lies beside it."""
    twins = [path.with_name(path.name.replace(*names)) for names in _LEFT_TO_RIGHT.items()]
    right = [twin for twin in twins if twin != path and twin.is_file()]
    return (path, *right[:1]) if path.suffix.lower() in (".gii", ".annot") else (path,)


def _recording(place: str, cells: dict[str, str], folder: Path) -> Recording:
    def file(column: str) -> Path:
        # A table typed on Windows may be read elsewhere.
        return folder / Path(cells[column].replace("\\", "/")).expanduser()

    def seconds(column: str) -> float | None:
        value = number_in(cells.get(column, ""))
        if value is None or math.isinf(value):
            raise InputError(f"{column} should be a number of seconds, not {cells[column]!r}.")
        return None if math.isnan(value) else value

    if empty := [column for column in ("subject", "bold") if not cells[column]]:
        raise InputError(f"{empty[0]} is empty.")
    if not cells["words"] or file("words").suffix.lower() in (".wav", ".flac", ".mp3"):
        raise InputError("it has no words file, which a language model needs.")
    return Recording(
        place=place,
        subject=cells["subject"],
        story=cells.get("story") or "story",
        bold=(file("bold"), file("bold_right")) if cells.get("bold_right") else hemispheres(file("bold")),
        words=file("words"),
        tr=seconds("tr"),
        offset=seconds("offset") or 0,
        mask=file("mask") if cells.get("mask") else None,
    )
