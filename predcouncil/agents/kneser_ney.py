"""Interpolated Kneser-Ney n-grams: the count-based baseline for models that predict words or letters."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from predcouncil.schemas.array import Array

DISCOUNT = 0.75


class _Level(NamedTuple):
    """P(symbol | context) = kept[context, symbol] + spare[context] × P(symbol | a context one shorter).

    The last row stands for every context that was never seen.
    """

    contexts: Array
    discounted: sparse.csr_array
    backoff: Array


class KneserNey:
    """An n-gram model.

    An n-gram is an integer in `base` with one digit for each symbol. Digits from `symbols` upward occur only
    as context.
    """

    def __init__(self, grams: Array, order: int, symbols: int, base: int) -> None:
        self.symbols, self.base, self.levels = symbols, base, list[_Level]()
        grams, counts = np.unique(grams, return_counts=True)
        for length in reversed(range(order)):
            contexts, rows = np.unique(grams // base, return_inverse=True)
            totals = np.bincount(rows, counts)
            shares = ((counts - DISCOUNT) / totals[rows]).astype(np.float32)
            discounted = sparse.csr_array((shares, (rows, grams % base)), (len(contexts) + 1, symbols))
            backoff = np.append(DISCOUNT * np.bincount(rows) / totals, 1).astype(np.float32)
            self.levels.insert(0, _Level(contexts, discounted, backoff))
            # A shorter gram counts once for each symbol that it has followed.
            grams, counts = np.unique(grams % base**length, return_counts=True)

    def probabilities(self, contexts: Array) -> Array:
        """The next symbol's probabilities, as (context, symbol)."""
        lowest, *higher = self.levels
        found = np.tile(lowest.discounted.toarray()[0] + lowest.backoff[0] / self.symbols, (len(contexts), 1))
        for length, level in enumerate(higher, 1):
            wanted = contexts % self.base**length
            rows = np.searchsorted(level.contexts, wanted)
            rows[level.contexts.take(rows, mode="clip") != wanted] = len(level.contexts)
            seen = level.discounted[rows].tocoo()
            found *= level.backoff[rows, None]
            found[seen.coords] += seen.data
        return found
