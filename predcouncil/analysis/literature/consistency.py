"""AC, LC and LAC (Nejat et al. 2026, definition 1.6 and equations 1.1 to 3.3). Lower is more consistent.

`means` is (study, model, context, hypothesis) and `positions` is (study, context, hypothesis). To measure one
context or hypothesis, pass a slice. Every mean skips undefined terms.
"""

import numpy as np

from predcouncil.analysis.arrays import Floats, defined, filled, mean, ratio


def msd(a: Floats, b: Floats) -> Floats:
    """Definition 1.6: the mean-square difference over the (context, hypothesis) entries that both have."""
    return mean((a - b) ** 2, axis=(-2, -1))


def pairwise_msd(items: Floats) -> Floats:
    """The MSD of every two of (..., item, context, hypothesis), NaN on the diagonal."""
    flat = items.reshape(*items.shape[:-2], items.shape[-2] * items.shape[-1])
    has, x = defined(flat).astype(float), filled(flat)
    # Σ (a - b)² over shared entries is Σ a²·has(b) + has(a)·b² - 2ab: one matrix product for all pairs.
    sums = np.concatenate([x * x, has, -2 * x], -1) @ np.concatenate([has, x * x, x], -1).mT
    distances = ratio(np.maximum(sums, 0, out=sums), has @ has.mT)
    diagonal = np.arange(flat.shape[-2])
    distances[..., diagonal, diagonal] = np.nan
    return distances


def pairwise_ac(means: Floats) -> Floats:
    """Equation 1.1: (model, model), each pair's MSD averaged over studies."""
    return mean(pairwise_msd(means), axis=-3)


def grand_ac(means: Floats) -> Floats:
    """Equation 1.2. Leading axes of `means` are kept."""
    return mean(pairwise_ac(means), axis=(-2, -1))


def pairwise_lc(positions: Floats) -> Floats:
    """Equation 2.1: (study, study)."""
    return pairwise_msd(positions)


def grand_lc(positions: Floats) -> Floats:
    """Equation 2.2."""
    return mean(pairwise_lc(positions))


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
