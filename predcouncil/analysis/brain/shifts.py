"""What chance would give: the responses shifted against the story, round in a circle.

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

# Hearings that differ by no more than this share of their length count as of the same stretch.
_SLACK = 0.1


@dataclass(frozen=True, eq=False)
class _Hearing:
    """One pass through a story, in one run or several: its rows in the story's order."""

    story: int
    rows: Array
    times: Array
    tr: float


def shifted_orders(subjects: Sequence[Sequence[StoryTiming]], count: int) -> Iterator[Array]:
    """For each subject, (shift, volume): the row that takes each row's place.

    With the story as it was heard, the shifts lie evenly round the circle, so none has a special place.
    """
    hearings = [list(_hearings(runs)) for runs in subjects]
    spans = {(each.story, each.times[0], each.times[-1]) for own in hearings for each in own}
    turns = np.arange(1, count + 1) / (count + 1)
    circles, lengths = {}, defaultdict(list)
    for hearing in chain.from_iterable(hearings):
        circles[hearing] = _shared_rows(hearing, [span for story, *span in spans if story == hearing.story])
        lengths[hearing.story].append(len(circles[hearing]) * hearing.tr)
    for own in hearings:
        orders = np.tile(np.arange(sum(len(each.rows) for each in own)), (count, 1))
        for hearing in own:
            # The same seconds, the shorter way round, keep scans of very different lengths mostly in step.
            seconds = (turns - turns.round()) * median_low(lengths[hearing.story])
            for order, volumes in zip(orders, (seconds / hearing.tr).round().astype(int), strict=True):
                order[circles[hearing]] = np.roll(circles[hearing], volumes)
        yield orders


def _shared_rows(hearing: _Hearing, spans: Sequence[Sequence[float]]) -> Array:
    """Scans that start or end a little apart stay in step only on a circle that all of them cover."""
    start, end = hearing.times[0], hearing.times[-1]
    slack, margin = _SLACK * (end - start), hearing.tr / 2
    first = max(each for each, _ in spans if each <= start + slack)
    last = min(each for _, each in spans if each >= end - slack)
    return np.asarray(hearing.rows[(hearing.times >= first - margin) & (hearing.times < last + margin)])


def _hearings(runs: Sequence[StoryTiming]) -> Iterator[_Hearing]:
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
        yield _Hearing(first.story, rows[order], times[order], first.tr)


def _continues(run: StoryTiming, other: StoryTiming) -> bool:
    """Whether it is another part of the same story, and no repeat."""
    overlap = min(run.times[-1], other.times[-1]) - max(run.times[0], other.times[0])
    return run.story == other.story and bool(overlap < min(np.ptp(run.times), np.ptp(other.times)) / 2)
