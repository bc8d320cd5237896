"""Permutation tests of AC (Nejat et al. 2026, definitions 1.7 to 1.9).

A row is one member's in-scope cells for one study. Only rows with some score take part, and a cell that is
not addressed moves like any other.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from predcouncil.analysis.arrays import NOISE, Floats, Ints, any_defined, defined, deviation, mean, ratio
from predcouncil.analysis.literature.consistency import grand_ac
from predcouncil.analysis.literature.reasons import explained, why_members_cannot_be_compared
from predcouncil.analysis.literature.scores import Scores, in_scope, membership
from predcouncil.schemas.metrics import Shuffle, ShuffleTest

# Permutations are drawn in batches of about this many cells, which stay in the processor's cache.
_BATCH_CELLS = 200_000


@dataclass(frozen=True)
class _Rows:
    entries: NDArray[np.int32]  # (row, in-scope cell): the place in `means` to which each cell adds
    scored: Ints  # The cells that hold a score, counted through all rows
    scores: Floats  # Their scores
    means: Floats  # (study, model, context, hypothesis), without the studies and members that have no row

    def means_of(self, destinations: NDArray[np.int32]) -> Floats:
        """The hypothesis means once each score has moved to its entry in (permutation, score)."""
        count, size = len(destinations), self.means.size
        entries = (destinations + size * np.arange(count)[:, None]).ravel()
        sums = np.bincount(entries, np.tile(self.scores, count) if count > 1 else self.scores, count * size)
        return ratio(sums, np.bincount(entries, minlength=count * size)).reshape(count, *self.means.shape)


def full_shuffle(rows: _Rows, count: int, rng: np.random.Generator) -> Floats:
    """Definition 1.8: every cell may go anywhere."""
    scored, entries = len(rows.scored), rows.entries.ravel()
    return rows.means_of(np.stack([rng.choice(entries, scored, replace=False) for _ in range(count)]))


def hypothesis_shuffle(rows: _Rows, count: int, rng: np.random.Generator) -> Floats:
    """Definition 1.9: cells move across contexts and factors, within their own row."""
    entries = np.tile(rows.entries, (count, 1, 1))
    rng.permuted(entries, axis=2, out=entries)
    return rows.means_of(entries.reshape(count, -1).take(rows.scored, axis=1))


def study_shuffle(rows: _Rows, count: int, rng: np.random.Generator) -> Floats:
    """Shuffle each member's rows among studies. This keeps its biases, and removes agreement about papers."""
    shuffled = np.full((count, *rows.means.shape), np.nan)
    for model, has_row in enumerate(any_defined(rows.means, (2, 3)).T):
        studies = np.flatnonzero(has_row)
        shuffled[:, studies, model] = rows.means[rng.permuted(np.tile(studies, (count, 1)), axis=1), model]
    return shuffled


SHUFFLES: dict[Shuffle, Callable[[_Rows, int, np.random.Generator], Floats]] = {
    "full": full_shuffle,
    "hypothesis": hypothesis_shuffle,
    "study": study_shuffle,
}


def shuffle_test(scores: Scores, shuffle: Shuffle, permutations: int, seed: int) -> ShuffleTest:
    observed = grand_ac(scores.means)
    if np.isnan(observed):
        return explained(ShuffleTest, why_members_cannot_be_compared(scores.means), permutations=0)
    rows, rng = _rows(scores), np.random.default_rng(seed)
    batch = max(1, _BATCH_CELLS // max(rows.entries.size, rows.means.size))
    counts = [min(batch, permutations - done) for done in range(0, permutations, batch)]
    null = np.concatenate([[], *(grand_ac(SHUFFLES[shuffle](rows, count, rng)) for count in counts)])
    null = null[defined(null)]
    return explained(
        ShuffleTest,
        "Too few permutations were drawn, or left two members on the same entry.",
        mean=mean(null),
        sd=deviation(null),
        # The data count as one permutation, so p is never 0.
        p=(1 + float((null <= observed + NOISE).sum())) / (1 + len(null)) if len(null) else None,
        permutations=len(null),
    )


def _rows(scores: Scores) -> _Rows:
    taking_part = np.ix_(scores.scored, scores.voting)
    means = scores.means[taking_part]
    has_row = any_defined(means, (2, 3))
    contexts, factors = np.nonzero(in_scope(scores.glossary))
    hypotheses = membership(scores.glossary).argmax(axis=1)[factors]
    entries = np.arange(means.size, dtype=np.int32).reshape(means.shape)[has_row][:, contexts, hypotheses]
    cells = scores.values[any_defined(scores.means, (2, 3))][:, contexts, factors]
    return _Rows(entries.copy("C"), np.flatnonzero(defined(cells)), cells[defined(cells)], means)
