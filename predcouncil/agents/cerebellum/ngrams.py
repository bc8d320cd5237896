"""Count-based baselines for the circuit: word frequency and interpolated Kneser-Ney n-grams."""

import numpy as np

from predcouncil.agents.cerebellum.text import CANDIDATES, UNKNOWN, Grid, is_target, targets
from predcouncil.agents.kneser_ney import KneserNey
from predcouncil.schemas.array import Array

ORDERS = {"unigram": 1, "bigram": 2, "trigram": 3}
_CONTEXTS_AT_ONCE = 512


class Ngram:
    """An n-gram model of words.

    An n-gram is one integer, with an extra digit value for a sentence's start.
    """

    def __init__(self, training: Grid, words: int, order: int) -> None:
        self.base, self.order = words + 1, order
        grams = self.contexts(training) * self.base + targets(training)
        self.probabilities = KneserNey(grams, order, words, self.base).probabilities

    def contexts(self, grid: Grid) -> Array:
        """The words before each target."""
        started = np.pad(grid.astype(np.int64), ((0, 0), (self.order, 0)), constant_values=self.base - 1)
        found = np.zeros(grid[:, 1:].shape, np.int64)
        for back in range(self.order - 1):
            found += started[:, self.order - back : -1 - back] * self.base**back
        return np.asarray(found[is_target(grid)])

    def candidates(self, grid: Grid) -> Array:
        """The most likely next words as (target, candidate), in reading order."""
        contexts, rows = np.unique(self.contexts(grid), return_inverse=True)
        best = np.empty((len(contexts), CANDIDATES), np.int16)
        for start in range(0, len(contexts), _CONTEXTS_AT_ONCE):
            odds = self.probabilities(contexts[start : start + _CONTEXTS_AT_ONCE])
            odds[:, UNKNOWN] = -1
            for column in best[start : start + _CONTEXTS_AT_ONCE].T:
                column[:] = odds.argmax(1)
                odds[np.arange(len(odds)), column] = -1
        return best[rows]
