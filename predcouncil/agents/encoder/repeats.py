"""Which runs hold the same story, and how they lie in its time. Content decides, whatever their names."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from more_itertools import sliding_window

from predcouncil.schemas.array import Array

_PHRASE_LENGTH = 5
# Two versions of a story have at least this share of the shorter one's phrases at one lag.
_LEAST_SHARE, _FEWEST_PHRASES = 0.25, 5

# When each phrase that occurs just once begins.
Phrases = Mapping[Hashable, float]


@dataclass(frozen=True, eq=False)
class Heard:
    """A run, in a time that all runs of its story share."""

    story: int
    # Of each volume.
    times: Array
    tr: float


def phrases_of(items: Iterable[Hashable], times: Array) -> Phrases:
    """`items` are a story's words, or the rows of its features."""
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


def stories_of[T](versions: Sequence[T], lag: Callable[[T, T], float | None]) -> list[tuple[int, float]]:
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
