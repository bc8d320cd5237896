"""AC, LC and LAC (Nejat et al. 2026, definition 1.6 and equations 1.1 to 3.3). Lower is more consistent.

`means` is (study, model, context, hypothesis) and `positions` is (study, context, hypothesis). To measure one
context or hypothesis, pass a slice. Every mean skips undefined terms.
"""

from collections.abc import Iterator

import numpy as np

from predcouncil.analysis.arrays import Floats, defined, filled, mean, ratio

# The most pairs of studies that are held at once. All pairs of 10,000 studies would take 0.8 GB a copy.
_BLOCK_PAIRS = 1_000_000


def msd(a: Floats, b: Floats) -> Floats:
    """Definition 1.6: the mean-square difference over the (context, hypothesis) entries that both have."""
    return mean((a - b) ** 2, axis=(-2, -1))


def pairwise_msd(items: Floats) -> Floats:
    """The MSD of every two of (..., item, context, hypothesis), NaN on the diagonal."""
    return _msd_rows(*_terms(items), slice(None))


def _terms(items: Floats) -> tuple[Floats, Floats, Floats]:
    """Σ (a - b)² over shared entries is Σ a²·has(b) + has(a)·b² - 2ab: one matrix product for all pairs.

    Returns its left and right side, and the entries that each item has.
    """
    flat = items.reshape(*items.shape[:-2], items.shape[-2] * items.shape[-1])
    has, x = defined(flat).astype(float), filled(flat)
    return np.concatenate([x * x, has, -2 * x], -1), np.concatenate([has, x * x, x], -1), has


def _msd_rows(left: Floats, right: Floats, has: Floats, rows: slice) -> Floats:
    sums = left[..., rows, :] @ right.mT
    distances = ratio(np.maximum(sums, 0, out=sums), has[..., rows, :] @ has.mT)
    own = np.arange(has.shape[-2])[rows]
    distances[..., np.arange(len(own)), own] = np.nan
    return distances


def _blocks(rows: int, columns: int) -> Iterator[slice]:
    step = max(1, _BLOCK_PAIRS // max(columns, 1))
    return (slice(start, start + step) for start in range(0, rows, step))


def pairwise_ac(means: Floats) -> Floats:
    """Equation 1.1: (model, model), each pair's MSD averaged over studies."""
    return mean(pairwise_msd(means), axis=-3)


def grand_ac(means: Floats) -> Floats:
    """Equation 1.2. Leading axes of `means` are kept."""
    return mean(pairwise_ac(means), axis=(-2, -1))


def pairwise_lc(positions: Floats) -> Floats:
    """Equation 2.1: (study, study)."""
    return pairwise_msd(positions)


def lc_by_study(positions: Floats) -> tuple[Floats, Floats]:
    """The sum of each row of `pairwise_lc`, and how many terms it has.

    Studies that have the same entries are summed first, so the work grows with their kinds, which are few.
    """
    left, right, has = _terms(positions)
    kinds, kind, sizes = np.unique(has, axis=0, return_inverse=True, return_counts=True)
    totals, sums, counts = np.zeros((len(kinds), right.shape[1])), np.zeros(len(has)), np.zeros(len(has))
    np.add.at(totals, kind, right)
    for rows in _blocks(len(has), len(kinds)):
        shared = has[rows] @ kinds.T
        sums[rows] = filled(ratio(np.maximum(left[rows] @ totals.T, 0), shared)).sum(axis=1)
        counts[rows] = (shared > 0) @ sizes
    return sums, counts - has.any(axis=1)


def grand_lc(positions: Floats) -> Floats:
    """Equation 2.2."""
    sums, counts = lc_by_study(positions)
    return ratio(sums.sum(), counts.sum())


def weighted_lc(positions: Floats, weights: Floats) -> Floats:
    """Equation 2.2 for each row of (resample, study), which says how often a study is counted."""
    terms, totals = _terms(positions), np.zeros((2, len(weights)))
    for rows in _blocks(len(positions), len(positions)):
        distances = _msd_rows(*terms, rows)
        totals += [
            ((weights @ x.T) * weights[:, rows]).sum(1) for x in (filled(distances), defined(distances))
        ]
    return ratio(*totals)


def lac_literature(means: Floats) -> Floats:
    """Equation 3.1: (study, model), a member against the other members on the same study."""
    return msd(means, mean_of_others(means, axis=1))


def lac_agent(means: Floats) -> Floats:
    """Equation 3.2: (study, model), a member's view of a study against its view of the other studies."""
    return msd(means, mean_of_others(means, axis=0))


def grand_lac(means: Floats) -> Floats:
    """Equation 3.3, as the mean of the two parts' means, since each skips its own undefined terms."""
    return (mean(lac_literature(means)) + mean(lac_agent(means))) / 2


def mean_of_others(means: Floats, axis: int) -> Floats:
    has, x = defined(means), filled(means)
    return ratio(x.sum(axis, keepdims=True) - x, has.sum(axis, keepdims=True) - has)
