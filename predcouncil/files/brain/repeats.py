"""Which runs hold the same story, and how they lie in its time. Content decides, whatever their names."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeVar

import numpy as np
from more_itertools import sliding_window

from predcouncil.schemas.array import Array

_PHRASE_LENGTH = 5
# Two versions of a story have at least this share of the shorter one's phrases at one lag.
_LEAST_SHARE, _FEWEST_PHRASES = 0.25, 5
# A story starts again within a run where so long a passage comes back. A chance refrain is shorter.
_PASSAGE_LENGTH = 30

_T = TypeVar("_T")
# When each phrase that occurs just once begins.
Phrases = Mapping[Hashable, float]


@dataclass(frozen=True, eq=False)
class StoryTiming:
    """A run, or one pass through a story within it, in a time that all hearings of that story share."""

    story: int
    # Of each volume.
    times: Array
    tr: float


def passes_of(items: Sequence[Hashable], times: Array) -> list[tuple[slice, Phrases]]:
    """`items` are a story's words, or the rows of its features. They are cut wherever it starts again."""
    starts, seen = [0], set[Hashable]()
    for start, passage in enumerate(sliding_window(items, _PASSAGE_LENGTH)):
        # Silence, and a short cycle, are no passage.
        if passage in seen and len(set(passage)) > _PASSAGE_LENGTH / 3:
            starts.append(start)
            seen.clear()
        seen.add(passage)
    parts = (slice(*edges) for edges in pairwise([*starts, len(items)]))
    return [(part, _phrases(items[part], times[part])) for part in parts]


def _phrases(items: Sequence[Hashable], times: Array) -> Phrases:
    phrases = list(sliding_window(items, _PHRASE_LENGTH))
    counts = Counter(phrases)
    timed = zip(phrases, times.tolist(), np.isfinite(times), strict=False)
    return {phrase: time for phrase, time, is_known in timed if is_known and counts[phrase] == 1}


def lag_between(first: Phrases, second: Phrases, tolerance: float) -> float | None:
    """What turns a time of the second into one of the first. None if they are different stories."""
    lags = np.array([first[phrase] - second[phrase] for phrase in first.keys() & second.keys()])
    needed = max(_FEWEST_PHRASES, _LEAST_SHARE * min(len(first), len(second)))
    if len(lags) < needed:
        return None
    lag = float(np.median(lags))
    return lag if (np.abs(lags - lag) <= tolerance).sum() >= needed else None


def stories_of(versions: Sequence[_T], lag: Callable[[_T, _T], float | None]) -> list[tuple[int, float]]:
    """Each version's story, and what turns its times into the story's.

    Two parts of a story that share nothing are joined by a version that holds both.
    """
    placed: dict[int, tuple[int, float]] = {}
    for story in (each for each in range(len(versions)) if each not in placed):
        placed[story], waiting = (story, 0.0), [story]
        while waiting:
            known = waiting.pop()
            for other in (each for each in range(len(versions)) if each not in placed):
                if (found := lag(versions[known], versions[other])) is not None:
                    placed[other] = story, placed[known][1] + found
                    waiting.append(other)
    return [placed[each] for each in range(len(versions))]
