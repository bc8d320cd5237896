"""Cross-validation folds for probes, in which test and training rows share no speaker and no sentence."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from predcouncil.analysis.folds import Fold
from predcouncil.schemas.array import Array

FEWEST_ROWS = 5
_GROUPS = 5


def probe_folds(speakers: Sequence[str], sentences: Sequence[str], rng: np.random.Generator) -> list[Fold]:
    """Make folds from each row's speaker and sentence. A blank sentence means none or unknown."""
    group_of = {name: place % _GROUPS for place, name in enumerate(rng.permutation(sorted(set(speakers))))}
    groups = np.array([group_of[name] for name in speakers], int)
    said = pd.factorize(np.array([each or None for each in sentences], object))[0]
    folds = list(_folds(groups, said, parts=1))
    # If the speakers share most sentences, little is left to train on. Then test half the sentences at a
    # time.
    if any(2 * len(fold.train) < len(groups) - len(fold.test) for fold in folds):
        folds = list(_folds(groups, said, parts=2))
    return [fold for fold in folds if min(len(fold.train), len(fold.test)) >= FEWEST_ROWS]


def _folds(groups: Array, said: Array, parts: int) -> Iterator[Fold]:
    for group in np.unique(groups):
        for part in range(parts):
            test = (groups == group) & (said % parts == part)
            is_repeat = np.isin(said, said[test]) & (said >= 0)
            yield Fold(np.flatnonzero((groups != group) & ~is_repeat), np.flatnonzero(test))
