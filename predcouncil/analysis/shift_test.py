"""Test whether scores exceed chance, which is estimated by shifting the story in time.

A test against 0 would not do. Filtering moves chance away from 0, and listeners share their response to a
story, so that features which match it by luck do so in all of them.
"""

import numpy as np
from scipy.special import stdtr

from predcouncil.analysis.arrays import Floats, Ints, defined, ratio
from predcouncil.analysis.significance import FEWEST_SUBJECTS


class ShiftTest:
    """Accumulates one subject at a time, and tests each column's mean over subjects."""

    def __init__(self, shifts: int, columns: int) -> None:
        self.totals = np.zeros((1 + shifts, columns))
        # The sum of squares of each subject's score minus its own chance level.
        self.squares = np.zeros(columns)
        self.subjects = np.zeros(columns, int)

    def add(self, scores: Floats, columns: Ints | None = None) -> None:
        """Add one subject. `scores` is (1 + shift, column): unshifted, and then under each shift."""
        known = defined(scores).all(0)
        scores, columns = scores[:, known], np.flatnonzero(known) if columns is None else columns[known]
        self.totals[:, columns] += scores
        self.squares[columns] += (scores[0] - scores[1:].mean(0)) ** 2
        self.subjects[columns] += 1

    @property
    def chance(self) -> Floats:
        return ratio(self.totals[1:].mean(0), self.subjects)

    def p(self, sign: int = 1) -> Floats:
        """The one-sided p that `sign` × the mean lies above both chance and 0.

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
    """The one-sided p that one model beats another. The better model must also be above chance itself."""
    return np.asarray(np.maximum(difference.p(sign), leader.p()))


def contrast_p(difference: ShiftTest, first: ShiftTest, second: ShiftTest) -> Floats:
    """The two-sided p that either model beats the other."""
    return np.asarray(2 * np.fmin(lead_p(difference, first), lead_p(difference, second, -1))).clip(max=1)
