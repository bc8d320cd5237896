"""Distances between studies: the most central ones, the outliers, and the distance to a reference study."""

import numpy as np

from predcouncil.analysis.arrays import NOISE, Floats, UndefinedError, ratio
from predcouncil.analysis.literature.consistency import (
    lac_agent,
    lac_literature,
    lc_by_study,
    msd,
    pairwise_lc,
)
from predcouncil.analysis.literature.reasons import NO_SHARED_HYPOTHESIS, Reasons, named, pairs
from predcouncil.analysis.literature.scores import Scores
from predcouncil.schemas.metrics import Distances

_CENTRAL = 3
_FEWEST_FOR_OUTLIERS = 6
# The pairs grow with the square of the studies.
_MOST_FOR_PAIRS = 200


def distances(scores: Scores, reference: str | None = None) -> Distances:
    """Compute the distances. The reference defaults to the most distant study."""
    ids, reasons = scores.ids, Reasons()
    means = named(ids, ratio(*lc_by_study(scores.positions)))
    ranked = sorted(means, key=lambda id_: round(means[id_], 12))
    fence = reasons.attempt("fence", outlier_fence, np.array(list(means.values())))
    reference = reference or next(reversed(ranked), None)
    if len(ids) > _MOST_FOR_PAIRS:
        reasons["lc_pairs"] = f"Listed for up to {_MOST_FOR_PAIRS} studies. Call pairwise_lc for more."
    return reasons.record(
        Distances,
        NO_SHARED_HYPOTHESIS,
        mean={id_: means[id_] for id_ in ranked},
        central=ranked[: min(_CENTRAL, len(ranked) // 3)],
        outliers=[id_ for id_ in reversed(ranked) if fence is not None and means[id_] > fence],
        fence=fence,
        reference=reference,
        to_reference=(
            pairs(scores.glossary.context_ids, ids, distances_to(scores.positions, ids.index(reference)))
            if reference
            else {}
        ),
        lc_pairs=None if "lc_pairs" in reasons else pairs(ids, ids, pairwise_lc(scores.positions)),
        lac_lit_pairs=pairs(ids, scores.models, lac_literature(scores.means)),
        lac_agent_pairs=pairs(ids, scores.models, lac_agent(scores.means)),
    )


def distances_to(positions: Floats, study: int) -> Floats:
    """(context, study): every other study's MSD to one, within each context."""
    by_context = msd(positions[:, :, None], positions[study, :, None]).T
    by_context[:, study] = np.nan
    return by_context


def outlier_fence(mean_distances: Floats) -> float:
    """The outlier threshold: Tukey's outer fence, and at least twice the median for a tight cluster."""
    if len(mean_distances) < _FEWEST_FOR_OUTLIERS:
        raise UndefinedError(
            f"It needs at least {_FEWEST_FOR_OUTLIERS} comparable studies, and has {len(mean_distances)}."
        )
    lower, median, upper = np.quantile(mean_distances, [0.25, 0.5, 0.75])
    return float(max(upper + 3 * (upper - lower), 2 * median, NOISE))
