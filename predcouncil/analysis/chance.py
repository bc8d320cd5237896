"""Whether scores lie above chance, which is what they come to when the story is shifted in time.

A test against 0 would not do. Filtering moves chance away from 0, and listeners share their response to a
story, so that features which match it by luck do so in all of them.
"""

import numpy as np
from scipy.special import stdtr

from predcouncil.analysis.arrays import Floats, Ints, defined, ratio
from predcouncil.analysis.significance import FEWEST_SUBJECTS


class ShiftTest:
    """Takes a subject at a time, and tests each column's mean over them."""

    def __init__(self, shifts: int, columns: int) -> None:
        self.totals = np.zeros((1 + shifts, columns))
        # Of each subject's score less its own chance.
        self.squares = np.zeros(columns)
        self.subjects = np.zeros(columns, int)

    def add(self, scores: Floats, columns: Ints | None = None) -> None:
        """`scores` is (1 + shift, column): as heard, and then under each shift."""
        known = defined(scores).all(0)
        scores, columns = scores[:, known], np.flatnonzero(known) if columns is None else columns[known]
        self.totals[:, columns] += scores
        self.squares[columns] += (scores[0] - scores[1:].mean(0)) ** 2
        self.subjects[columns] += 1

    @property
    def chance(self) -> Floats:
        return ratio(self.totals[1:].mean(0), self.subjects)

    def p(self, sign: int = 1) -> Floats:
        """One-sided, that `sign` × the mean lies above both chance and 0.

        It is the largest p of three tests: by rank among the shifts, by t against their spread, and with
        enough subjects by t across them. A rank cannot go below 1 / (shifts + 1), so t goes on from there.
        """
        means, shifts, n = ratio(sign * self.totals, self.subjects), len(self.totals) - 1, self.subjects
        observed, chance = means[0], means[1:].mean(0)
        lead = observed - chance.clip(min=0)
        higher = (means[1:] - chance >= lead).sum(0)
        by_rank = np.where(higher, (1 + higher) / (1 + shifts), 0)
        by_spread = stdtr(shifts - 1, -ratio(lead, means[1:].std(0, ddof=1) * np.sqrt(1 + 1 / shifts)))
        variance = ratio((self.squares - n * (observed - chance) ** 2).clip(min=0), n - 1)
        across = np.where(n < FEWEST_SUBJECTS, 0, stdtr(n - 1, -ratio(lead, np.sqrt(ratio(variance, n)))))
        return np.asarray(np.maximum(by_spread, np.fmax(by_rank, across)))


def lead_p(difference: ShiftTest, leader: ShiftTest, sign: int = 1) -> Floats:
    """One-sided. Only a model that is itself above chance can lead another, however badly that one does."""
    return np.asarray(np.maximum(difference.p(sign), leader.p()))


def contrast_p(difference: ShiftTest, first: ShiftTest, second: ShiftTest) -> Floats:
    """Two-sided: that either leads the other."""
    return np.asarray(2 * np.fmin(lead_p(difference, first), lead_p(difference, second, -1))).clip(max=1)
