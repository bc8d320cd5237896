"""Circular time shifts of the responses against the story, for a null distribution.

A shift keeps the scans' autocorrelation and filtering, and the features' too. All who heard a story are
shifted alike, repeats included, so it also keeps whatever their responses have in common.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from statistics import median_low

import numpy as np

from predcouncil.files.brain.repeats import StoryTiming
from predcouncil.schemas.array import Array

# Presentations whose ends differ by at most this fraction of their length cover the same segment.
_SLACK = 0.1


@dataclass(frozen=True, eq=False)
class _Presentation:
    """One presentation of a story, in one run or several, with its rows in the story's order."""

    story: int
    rows: Array
    times: Array
    tr: float


def shifted_orders(subjects: Sequence[Sequence[StoryTiming]], count: int) -> Iterator[Array]:
    """Yield each subject's row order under each shift, as (shift, volume).

    With the story as it was heard, the shifts lie evenly round the circle, so none has a special place.
    """
    presentations = [list(_presentations(runs)) for runs in subjects]
    spans = {(each.story, each.times[0], each.times[-1]) for own in presentations for each in own}
    turns = np.arange(1, count + 1) / (count + 1)
    circles, lengths = {}, defaultdict(list)
    for presentation in chain.from_iterable(presentations):
        circles[presentation] = _shared_rows(
            presentation, [span for story, *span in spans if story == presentation.story]
        )
        lengths[presentation.story].append(len(circles[presentation]) * presentation.tr)
    for own in presentations:
        orders = np.tile(np.arange(sum(len(each.rows) for each in own)), (count, 1))
        for presentation in own:
            # Shifting by equal seconds, in the shorter direction, keeps scans of different lengths mostly
            # aligned.
            seconds = (turns - turns.round()) * median_low(lengths[presentation.story])
            for order, volumes in zip(orders, (seconds / presentation.tr).round().astype(int), strict=True):
                order[circles[presentation]] = np.roll(circles[presentation], volumes)
        yield orders


def _shared_rows(presentation: _Presentation, spans: Sequence[Sequence[float]]) -> Array:
    """The rows that all similar presentations cover. Only on these do their circular shifts stay aligned."""
    start, end = presentation.times[0], presentation.times[-1]
    slack, margin = _SLACK * (end - start), presentation.tr / 2
    first = max(each for each, _ in spans if each <= start + slack)
    last = min(each for _, each in spans if each >= end - slack)
    return np.asarray(
        presentation.rows[(presentation.times >= first - margin) & (presentation.times < last + margin)]
    )


def _presentations(runs: Sequence[StoryTiming]) -> Iterator[_Presentation]:
    edges = np.cumsum([0, *(len(run.times) for run in runs)])
    groups: list[list[int]] = []
    for index, run in enumerate(runs):
        own = next((each for each in groups if all(_continues(run, runs[n]) for n in each)), None)
        if own is None:
            groups.append(own := [])
        own.append(index)
    for group in groups:
        rows = np.concatenate([np.arange(edges[n], edges[n + 1]) for n in group])
        times = np.concatenate([runs[n].times for n in group])
        order, first = np.argsort(times, kind="stable"), runs[group[0]]
        yield _Presentation(first.story, rows[order], times[order], first.tr)


def _continues(run: StoryTiming, other: StoryTiming) -> bool:
    """Whether it is another part of the same story, and no repeat."""
    overlap = min(run.times[-1], other.times[-1]) - max(run.times[0], other.times[0])
    return run.story == other.story and bool(overlap < min(np.ptp(run.times), np.ptp(other.times)) / 2)
