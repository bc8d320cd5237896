"""Significance tests across subjects, and the false discovery rate. NaN marks a missing score."""

import numpy as np
from scipy.stats import false_discovery_control, rankdata, ttest_1samp

from predcouncil.analysis.arrays import Floats, defined

# With fewer, a two-sided Wilcoxon test cannot reach p < 0.05.
FEWEST_SUBJECTS = 6


def wilcoxon_p(scores: Floats) -> Floats:
    """The exact two-sided signed-rank test of each column of (subject, target) against 0.

    SciPy's gives the same, but takes each column in turn once any subject lacks a target.
    """
    counted = defined(scores) & (scores != 0)
    ranks = rankdata(np.where(counted, np.abs(scores), np.inf), axis=0)
    smaller = np.minimum(ranks.sum(0, where=scores > 0), ranks.sum(0, where=scores < 0))
    counts, p = counted.sum(0), np.full(scores.shape[1], np.nan)
    null = np.ones(1)
    for count in range(1, len(scores) + 1):
        null = (np.pad(null, (0, count)) + np.pad(null, (count, 0))) / 2
        if count >= FEWEST_SUBJECTS:
            p[counts == count] = 2 * null.cumsum()[np.ceil(smaller[counts == count]).astype(int)]
    return p.clip(max=1)


def above_zero_p(scores: Floats) -> float:
    """The one-sided t-test of a few scores, such as those of folds."""
    known = scores[defined(scores)]
    return float(ttest_1samp(known, 0, alternative="greater").pvalue) if len(set(known)) > 1 else np.nan


def q_values(p: Floats) -> Floats:
    """Benjamini and Hochberg's adjustment, over the tests that could be made."""
    q = np.full(p.shape, np.nan)
    if defined(p).any():
        q[defined(p)] = false_discovery_control(p[defined(p)])
    return q


def simes_p(p: Floats) -> Floats:
    """Simes's p for each column of (test, column): the test that any of its null hypotheses is false."""
    ranks = np.arange(1, len(p) + 1)[:, None]
    return np.asarray(np.fmin.reduce(np.sort(p, axis=0) * defined(p).sum(0) / ranks, axis=0))
