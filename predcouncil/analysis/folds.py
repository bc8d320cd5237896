"""Cross-validation folds by stimulus time, with a gap between test and training rows. Needs no torch."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from predcouncil.errors import InputError
from predcouncil.files.brain.repeats import StoryTiming
from predcouncil.schemas.array import Array
from predcouncil.schemas.record import digest

# BOLD's noise and a convolved feature both stay alike for several seconds.
_GAP_SECONDS = 12
_FEWEST_ROWS = 3


@dataclass(frozen=True, eq=False)
class Fold:
    train: Array
    test: Array

    @property
    def key(self) -> str:
        return digest(self.train.tolist(), self.test.tolist())


def default_gap(tr: float) -> int:
    return math.ceil(round(_GAP_SECONDS / tr, 6))


def folds_of(runs: Sequence[StoryTiming], count: int, gap: int) -> list[Fold]:
    """Make folds. Each tests one segment of the stories in every run, and trains beyond `gap` volumes of it.

    With no gap they are the paper's: the rows are cut as they lie, as by scikit-learn's KFold.
    """
    places = _places(runs) if gap else np.arange(sum(len(run.times) for run in runs))
    length = int(places.max()) + 1
    size, longer = divmod(length, count)
    folds = [
        Fold(
            train=np.flatnonzero((places < start - gap) | (places >= stop + gap)),
            test=np.flatnonzero((places >= start) & (places < stop)),
        )
        for start, stop in pairwise(n * size + min(n, longer) for n in range(count + 1))
    ]
    if size < _FEWEST_ROWS:
        raise InputError(f"{count} folds need at least {_FEWEST_ROWS * count} volumes, not {length}.")
    if min(len(fold.train) for fold in folds) < _FEWEST_ROWS:
        raise InputError(
            f"{length} volumes in {count} folds leave too few to train on beyond a `gap` of {gap} volumes."
        )
    return folds


def _places(runs: Sequence[StoryTiming]) -> Array:
    """Each volume's rank when the stories are laid end to end. A repeat has the rank of what it repeats."""
    stories = list(dict.fromkeys(run.story for run in runs))
    starts = {story: min(run.times[0] for run in runs if run.story == story) for story in stories}
    story = np.repeat([stories.index(run.story) for run in runs], [len(run.times) for run in runs])
    step = np.concatenate(
        [round((run.times[0] - starts[run.story]) / run.tr) + np.arange(len(run.times)) for run in runs]
    )
    return np.unique(story * (step.max() + 1) + step, return_inverse=True)[1]
