"""The noise ceiling: how well the mean of the other listeners predicts a subject, over the same folds."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from predcouncil.analysis.arrays import Floats, Ints, defined, filled, mean, pearson, ratio


@dataclass(frozen=True)
class RunResponses:
    story: str
    # Of each volume, in the story's own seconds.
    times: Floats
    # Gives (volume, target) for some targets, with NaN for those that the scan lacks.
    load: Callable[[Ints], Floats]


@dataclass(frozen=True)
class SubjectResponses:
    runs: Sequence[RunResponses]
    # Each fold's test rows.
    folds: Sequence[Ints]


def noise_ceilings(subjects: Sequence[SubjectResponses], targets: Ints) -> Floats:
    """Noise ceilings (subject, target).

    Subjects are aligned by stimulus time, so offsets and TRs may differ.
    """
    stories = defaultdict(list)
    for subject in subjects:
        for run in subject.runs:
            stories[run.story].append(run)
    grids = {story: _time_grid(runs) for story, runs in stories.items()}
    totals = {story: _total(runs, grids[story], targets) for story, runs in stories.items()}
    ceilings = []
    for subject in subjects:
        others = {}
        for story in {run.story for run in subject.runs}:
            own = [run for run in subject.runs if run.story == story]
            others[story] = ratio(*(totals[story] - _total(own, grids[story], targets)))
        x = np.vstack([_interpolate(run.times, grids[run.story], others[run.story]) for run in subject.runs])
        y = np.vstack([run.load(targets) for run in subject.runs])
        ceilings.append(mean(np.array([pearson(x[test], y[test], 0) for test in subject.folds]), 0))
    return np.array(ceilings)


def share_of_ceiling(scores: Floats, ceilings: Floats, least: float) -> Floats:
    """Divide scores (subject, target) by each target's mean ceiling. NaN where that is under `least`.

    A subject's own ceiling is too noisy to divide by.
    """
    ceiling = mean(ceilings, 0)
    return scores / np.where(ceiling >= least, ceiling, np.nan)


def _time_grid(runs: Sequence[RunResponses]) -> Floats:
    """A common time grid for a story: its first run's volume times, extended to cover all runs."""
    origin, tr = runs[0].times[0], runs[0].times[1] - runs[0].times[0]
    first, last = min(run.times[0] for run in runs), max(run.times[-1] for run in runs)
    steps = np.arange(np.floor(round((first - origin) / tr, 6)), np.ceil(round((last - origin) / tr, 6)) + 1)
    return np.asarray(origin + tr * steps)


def _total(runs: Sequence[RunResponses], grid: Floats, targets: Ints) -> Floats:
    """The sum of the runs' responses on the time grid, and the number of terms in each sum."""
    total = np.zeros((2, len(grid), len(targets)))
    for run in runs:
        values = _interpolate(grid, run.times, run.load(targets))
        total[0] += filled(values)
        total[1] += defined(values)
    return total


def _interpolate(times: Floats, known: Floats, values: Floats) -> Floats:
    """Rows interpolated in time, and NaN beyond those known."""
    if times.shape == known.shape and np.allclose(times, known, rtol=0, atol=1e-6):
        return values
    position = np.interp(times.round(6), known.round(6), np.arange(len(known)), np.nan, np.nan)
    before, after = (values[edge(filled(position)).astype(int)] for edge in (np.floor, np.ceil))
    return np.asarray(before + (position % 1)[:, None] * (after - before))
