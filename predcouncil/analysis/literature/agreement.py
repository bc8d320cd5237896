"""Agreement among members that does not depend on the scale of their scores."""

from itertools import combinations

import numpy as np

from predcouncil.analysis.arrays import NOISE, Floats, defined, filled, mean, pearson, ratio
from predcouncil.analysis.literature.intervals import FEWEST_STUDIES

# The number of ratings processed at once, since each step of alpha copies them.
_AT_ONCE = 200_000


def krippendorff_alpha(ratings: Floats, weights: Floats | None = None) -> Floats:
    """Interval alpha of (study, member, ...), where each entry of each study is a unit.

    1 is perfect agreement and 0 is chance. `weights` is (..., study): how often each study is counted.
    """
    paired = np.where(defined(ratings).sum(axis=1, keepdims=True) > 1, ratings, np.nan)
    paired -= mean(paired)
    terms = np.concatenate(
        [_alpha_terms(part) for part in np.array_split(paired, 1 + paired.size // _AT_ONCE)]
    )
    n, total, squares, disagreement = np.moveaxis(terms.sum(0) if weights is None else weights @ terms, -1, 0)
    spread = squares - ratio(total**2, n)
    return 1 - ratio((n - 1) * disagreement, n * np.where(spread > NOISE, spread, 0))


def _alpha_terms(paired: Floats) -> Floats:
    """(study, 4): the number of ratings, their sum, their squares, and the disagreement within units."""
    units, raters = tuple(range(1, paired.ndim)), defined(paired).sum(axis=1, keepdims=True)
    within = filled(ratio((paired - mean(paired, axis=1)[:, None]) ** 2 * raters, raters - 1))
    return np.stack(
        [x.sum(units) for x in (defined(paired), filled(paired), filled(paired) ** 2, within)], -1
    )


def mean_correlation(means: Floats) -> Floats:
    """The mean Pearson r of two members across studies.

    Each (context, hypothesis) entry is centred first, so ranking the hypotheses alike earns nothing.
    """
    correlations = []
    for a, b in combinations(means.swapaxes(0, 1), 2):
        shared = np.where(defined(a) & defined(b), [a, b], np.nan)
        # A few studies correlate near 1 or -1 by chance.
        enough = defined(shared[0]).sum(axis=0) >= FEWEST_STUDIES
        centred = (shared - mean(shared, axis=1)[:, None])[:, :, enough]
        correlations.append(pearson(*centred))
    return mean(np.array(correlations))


def overlap(values: Floats) -> Floats:
    """The fraction of scored cells that several members scored. Alpha compares only these."""
    raters = defined(values).sum(axis=1)
    return ratio((raters > 1).sum(), (raters > 0).sum())


def effective_judges(members: int, mean_r: float) -> float:
    """How many independent judges would be as reliable as the council, by Kish's design effect."""
    return float(members / (1 + (members - 1) * np.clip(mean_r, 0, 1)))
