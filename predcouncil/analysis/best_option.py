"""Select the best layer or distance, and score it on data that did not take part in the selection."""

import numpy as np

from predcouncil.analysis.arrays import Floats, any_defined, defined, filled, ratio


def best_option(scores: Floats) -> Floats:
    """The argmax over the first axis, NaN where no option has a score."""
    return np.where(any_defined(scores, 0), np.where(defined(scores), scores, -np.inf).argmax(0), np.nan)


def score_of_best(chooser: Floats, scores: Floats) -> Floats:
    """From two (option, ...) arrays: the score of the option that is best by the first."""
    best = best_option(chooser)
    return np.where(defined(best), np.take_along_axis(scores, filled(best).astype(int)[None], 0)[0], np.nan)


def other_subjects(scores: Floats) -> Floats:
    """For (option, subject, region), the mean of all subjects but that one."""
    sums, counts = (each.sum(1, keepdims=True) - each for each in (filled(scores), defined(scores)))
    return ratio(sums, counts)
