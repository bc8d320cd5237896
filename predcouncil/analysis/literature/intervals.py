"""95% intervals from a bootstrap over studies. A resample is a row of counts, one for each study."""

import math

import numpy as np
from scipy.special import ndtr, stdtrit

from predcouncil.analysis.arrays import Floats, Mask, defined, filled, mean, ratio, standard_error
from predcouncil.analysis.literature.consistency import lac_literature, msd, pairwise_msd, weighted_lc
from predcouncil.analysis.literature.reasons import explained
from predcouncil.analysis.literature.scores import council_means
from predcouncil.schemas.metrics import Estimate

RESAMPLES = 1000
# Below this, even the whole range of the resamples falls well short of 95%.
FEWEST_STUDIES = 5


def resample(scored: Mask, seed: int) -> Floats:
    """Draw counts (resample, study).

    Studies with no score are never drawn, so adding one changes no interval.
    """
    weights, count = np.zeros((RESAMPLES, len(scored))), int(scored.sum())
    rng = np.random.default_rng(seed)
    for row in weights if count else ():
        row[scored] = rng.multinomial(count, np.full(count, 1 / count))
    return weights


def estimate(value: float | Floats | None, replicates: Floats, studies: int, reason: str) -> Estimate:
    """Hesterberg's (2015) expanded percentile interval: the plain one is too narrow on few studies."""
    replicates = replicates[defined(replicates)]
    if value is None or np.isnan(value):
        return explained(Estimate, reason, n=studies)
    if studies < FEWEST_STUDIES or not len(replicates):
        few = f"An interval needs at least {FEWEST_STUDIES} studies, and has {studies}."
        return explained(Estimate, few, value=value, n=studies)
    tail = ndtr(math.sqrt(studies / (studies - 1)) * stdtrit(studies - 1, 0.025))
    low, high = np.quantile(replicates, [tail, 1 - tail])
    return Estimate(value=float(value), low=low, high=high, n=studies)


def mean_estimate(values: Floats, weights: Floats, reason: str) -> Estimate:
    """The mean over studies. A few studies need Student's interval, and skewed scores the bootstrap's."""
    found = estimate(mean(values), weighted_mean(weights, values), int(defined(values).sum()), reason)
    if found.value is None or found.low is None or found.high is None:
        return found
    margin = float(stdtrit(found.n - 1, 0.975) * standard_error(values))
    low, high = np.clip([found.value - margin, found.value + margin], -1, 1).tolist()
    return found.model_copy(update={"low": min(found.low, low), "high": max(found.high, high)})


def weighted_mean(weights: Floats, terms: Floats) -> Floats:
    """Each resample's mean of (study, ...) over studies."""
    return ratio(np.tensordot(weights, filled(terms), 1), np.tensordot(weights, defined(terms), 1))


def resampled_consistencies(means: Floats, weights: Floats) -> dict[str, Floats]:
    """AC, LC and the LACs of each resample. A study is never compared with a copy of itself."""
    lac_lit = lac_literature(means)
    replicates = {
        "ac": mean(weighted_mean(weights, pairwise_msd(means)), axis=(1, 2)),
        "lc": weighted_lc(council_means(means), weights),
        "lac_lit": ratio(weights @ filled(lac_lit).sum(1), weights @ defined(lac_lit).sum(1)),
        "lac_agent": np.array([_weighted_lac_agent(means, row) for row in weights]),
    }
    return replicates | {"lac": (replicates["lac_lit"] + replicates["lac_agent"]) / 2}


def _weighted_lac_agent(means: Floats, weights: Floats) -> Floats:
    drawn, times = means[weights > 0], weights[weights > 0]
    x, has = (times[:, None, None, None] * part for part in (filled(drawn), defined(drawn)))
    terms = msd(drawn, ratio(x.sum(0) - x, has.sum(0) - has))
    return ratio(times @ filled(terms).sum(1), times @ defined(terms).sum(1))
