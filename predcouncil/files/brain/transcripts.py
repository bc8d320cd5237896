"""A story's words and their times, from a TextGrid, Gentle's output, BIDS events or a plain table."""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import dropwhile
from pathlib import Path

import numpy as np
from praatio.utilities.errors import PraatioException
from praatio.utilities.textgrid_io import parseTextgridStr

from predcouncil.errors import InputError, UnitError
from predcouncil.files.brain.repeats import Phrases, passes_of
from predcouncil.files.decoding import decode
from predcouncil.files.documents import read_json
from predcouncil.files.limits import MAX_DOCUMENT_BYTES, read_within
from predcouncil.files.tables import number_in, numbers, read_grid, read_table
from predcouncil.schemas.array import Array
from predcouncil.schemas.record import digest

_WORD = "word|words|token|tokens|text|transcript|orth|label|stimulus|value|trial_type"
_ONSET = "|".join(
    f"{name}{unit}"
    for name in ("word_onset", "onset", "onsets", "word_start", "start", "begin", "xmin", "tmin", "time")
    for unit in ("", "_time", "_s", "_(s)", "_[s]", "_sec", "_seconds")
)
# What aligners write for pauses and noises, and BIDS for an empty cell.
NO_WORD = re.compile(r"|sp|sil|spn|n/a|#|<.*>|\{.*\}|\[.*\]|sentence_(start|end)", re.IGNORECASE)
_ATTACHED = re.compile(r"['’](s|d|m|ll|re|ve)\W*|n['’]t\W*|[.,;:!?…)”]+", re.IGNORECASE)
FEWEST_WORDS = 5
_LONGEST_WIDE_WORD = 6
_LONGEST_USUAL_GAP = 20  # seconds

# What precedes a word, the word, and its onset.
_Entry = tuple[str, str, float]


@dataclass(frozen=True)
class Text:
    """What a model reads. `gaps` holds the space and punctuation before each word."""

    gaps: tuple[str, ...]
    words: tuple[str, ...]

    def __str__(self) -> str:
        return "".join(gap + word for gap, word in zip(self.gaps, self.words, strict=True))

    @cached_property
    def key(self) -> str:
        return digest(self.gaps, self.words)

    @property
    def spans(self) -> Array:
        """(word, 2): where each starts and ends in the string."""
        lengths = [len(part) for pair in zip(self.gaps, self.words, strict=True) for part in pair]
        return np.cumsum(lengths).reshape(-1, 2)


@dataclass(frozen=True, eq=False)
class Transcript:
    text: Text
    # Seconds. NaN for a word that the aligner missed, which the model still reads.
    onsets: Array

    @cached_property
    def passes(self) -> list[tuple[float, Phrases]]:
        """The start and the phrases of each pass through the story, timed from the first word."""
        # Transcripts of one story differ in case and punctuation.
        plain = [re.sub(r"\W", "", word.casefold()) for word in self.text.words]
        times = self.onsets - np.nanmin(self.onsets)
        return [(np.nanmin(times[part]), phrases) for part, phrases in passes_of(plain, times) if phrases]


def read_words(path: Path) -> Transcript:
    readers = {".textgrid": _textgrid, ".json": _gentle_json}
    entries = list(readers.get(path.suffix.lower(), _table)(path))
    if len(long := [word for _, word, _ in entries if _is_phrase(word)]) > len(entries) / 2:
        raise InputError(
            f"{path} times sentences or phrases, such as {long[0][:60]!r}, and each word needs a time of"
            " its own. A forced aligner such as Gentle gives them."
        )
    onsets = np.array([onset for *_, onset in entries], float)
    timed = onsets[np.isfinite(onsets)]
    if len(timed) < FEWEST_WORDS or len({word for _, word, _ in entries}) < FEWEST_WORDS:
        raise InputError(f"{path} holds fewer than {FEWEST_WORDS} different words with times.")
    if (gap := np.median(np.diff(np.sort(timed)))) > _LONGEST_USUAL_GAP:
        raise InputError(
            f"{path} has its words {gap:.0f} s apart, so its times look like milliseconds. Give seconds."
        )
    gaps, words, _ = zip(*entries, strict=True)
    if all(word == word.upper() for word in words):
        # Aligners shout, and a model would split such words into letters.
        words = tuple(word.lower() for word in words)
    return Transcript(Text((gaps[0].lstrip(), *gaps[1:]), words), onsets)


def _is_phrase(label: str) -> bool:
    """Chinese and Japanese put no spaces between words, so there the length tells."""
    wide = sum(unicodedata.east_asian_width(letter) == "W" for letter in label)
    return " " in label or wide > _LONGEST_WIDE_WORD


def _spaced(labels: Iterable[tuple[str, float]]) -> Iterator[_Entry]:
    for label, onset in labels:
        # Some corpora number their labels, as in "YOU / 1.2".
        word = "".join(filter(str.isprintable, " ".join(label.split()))).partition(" / ")[0]
        if not NO_WORD.fullmatch(word):
            yield "" if _ATTACHED.fullmatch(word) else " ", unicodedata.normalize("NFC", word), onset


def textgrid_tier(path: Path, kind: str, *, required: bool = True) -> list[tuple[str, float, float]]:
    """The label, start and end of each entry of the tier with `kind` in its name.

    If it is `required`, a lone tier of any name will do.
    """
    # Only parsed, not validated: real files have the odd interval that ends before it starts.
    try:
        tiers = parseTextgridStr(decode(read_within(path, MAX_DOCUMENT_BYTES)) + "\n")["tiers"]
        named = [tier for tier in tiers if kind in tier["name"].lower()] or (tiers if required else [])
        entries = [
            (entry[-1], float(entry[0]), float(entry[-2])) for tier in named for entry in tier["entries"]
        ]
    except LookupError as error:
        raise InputError(f"{path} is no TextGrid, or has been cut short.") from error
    except (ValueError, PraatioException, UnitError) as error:
        raise InputError(f"{path} cannot be read as a TextGrid: {error}") from error
    if len(named) > 1 or (required and not named):
        names = ", ".join(tier["name"] for tier in tiers) or "none"
        raise InputError(f"{path} should be a TextGrid with one tier named {kind}s. Its tiers: {names}.")
    return entries


def _textgrid(path: Path) -> Iterator[_Entry]:
    return _spaced((label, onset) for label, onset, _ in textgrid_tier(path, "word"))


def _gentle_json(path: Path) -> Iterator[_Entry]:
    content, done = read_json(path), 0
    try:
        transcript = unicodedata.normalize("NFC", content["transcript"])
        for entry in content["words"]:
            if entry.get("case") == "not-found-in-transcript":
                continue
            # Gentle's own offsets go stale if the transcript is edited or its line ends are changed.
            word, onset = unicodedata.normalize("NFC", entry["word"]), entry.get("start")
            if (start := transcript.find(word, done)) < 0:
                raise InputError(f"{path}: its transcript lacks {word!r} after {transcript[:done][-30:]!r}.")
            yield (
                re.sub(r"\s+", " ", transcript[done:start]),
                word,
                math.nan if onset is None else float(onset),
            )
            done = start + len(word)
    except KeyError as error:
        raise InputError(f"{path} cannot be read as Gentle's JSON: it lacks the key {error}.") from error
    except (ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{path} cannot be read as Gentle's JSON: {error}.") from error


def _table(path: Path) -> Iterator[_Entry]:
    try:
        table = read_table(path, [_WORD, _ONSET])
    except InputError as error:
        if "has no column" not in str(error):
            raise
        # Gentle's CSV has no header: word, aligned word, onset, offset.
        grid = read_grid(path)
        times = grid.iloc[:, 2:].map(number_in)
        if grid.shape[1] != 4 or any(number_in(cell) is None for cell in grid.iloc[:, 2:].to_numpy().flat):
            raise InputError(
                f"{path} needs a header with a word and an onset column (such as word, onset, offset)."
                f" Row {grid.index[0]} holds: {', '.join(grid.iloc[0, :8])[:200]}"
            ) from None
        rows = zip(grid.iloc[:, 0], times.iloc[:, 0], strict=True)
        return _spaced(dropwhile(_is_title, rows))
    if (runs_on := table["word"].str.contains("[\t\n]")).any():
        raise InputError(
            f"{path}, row {runs_on.idxmax()}: a quotation mark opens a cell and swallows those after it."
        )
    for column in {"type", "tier", "trial_type"} & set(table):
        if (is_word := table[column].str.lower().isin(["word", "words"])).any():
            table = table[is_word]
    onsets = numbers(table["word_onset"].to_frame("onset"), "onset", path)
    # A word with no time keeps its place behind the one before it.
    order = onsets.ffill().fillna(-math.inf).sort_values(kind="stable").index
    return _spaced(zip(table["word"][order], onsets[order], strict=True))


def _is_title(row: tuple[str, float]) -> bool:
    """With no header to go by, a line with no time that is not one word."""
    return math.isnan(row[1]) and not re.fullmatch(r"[\w'’.-]+", row[0])
