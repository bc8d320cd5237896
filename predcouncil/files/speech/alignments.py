"""When each word or phone of a recording starts and ends: from a TextGrid, TIMIT's files or a table."""

from pathlib import Path
from typing import Literal, NamedTuple

from predcouncil.errors import InputError
from predcouncil.files.brain.transcripts import NO_WORD, textgrid_tier
from predcouncil.files.limits import MAX_DOCUMENT_BYTES, read_within
from predcouncil.files.tables import numbers, read_table

Tier = Literal["word", "phone"]

_TIMIT_RATE = 16_000
_TIMIT_SILENCES = ("h#", "pau", "epi")
_COLUMNS = ["onset|start|xmin|onset_s|start_time", "offset|end|xmax|offset_s|end_time"]


class Interval(NamedTuple):
    label: str
    onset: float
    offset: float


def read_intervals(path: Path, tier: Tier) -> list[Interval]:
    """In order of time, without pauses, or what the aligner gave no time."""
    readers = {".textgrid": _textgrid, ".phn": _timit, ".wrd": _timit}
    found = readers.get(path.suffix.lower(), _table)(path, tier)
    spoken = [each for each in found if not NO_WORD.fullmatch(each.label) and each.offset > each.onset]
    return sorted(spoken, key=lambda each: each.onset)


def _textgrid(path: Path, tier: Tier) -> list[Interval]:
    """One with words alone has no phones."""
    entries = textgrid_tier(path, tier, required=tier == "word")
    return [Interval(label.strip(), onset, offset) for label, onset, offset in entries]


def _timit(path: Path, _: Tier) -> list[Interval]:
    try:
        rows = map(str.split, read_within(path, MAX_DOCUMENT_BYTES).decode().strip().splitlines())
        found = [
            Interval(label, int(start) / _TIMIT_RATE, int(end) / _TIMIT_RATE) for start, end, label in rows
        ]
    except ValueError as error:
        raise InputError(f"{path} should have a first sample, a last and a label on each line.") from error
    return [each for each in found if each.label not in _TIMIT_SILENCES]


def _table(path: Path, tier: Tier) -> list[Interval]:
    table = read_table(path, [f"{tier}|{tier}s|label|text|phoneme", *_COLUMNS])
    return list(map(Interval, table[tier], numbers(table, "onset", path), numbers(table, "offset", path)))
