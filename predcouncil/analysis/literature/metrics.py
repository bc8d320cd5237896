"""Compute all the metrics of a map."""

from collections.abc import Collection
from itertools import combinations, product

import numpy as np

from predcouncil.analysis.arrays import Floats, defined, mean
from predcouncil.analysis.literature import robustness
from predcouncil.analysis.literature.agreement import (
    effective_judges,
    krippendorff_alpha,
    mean_correlation,
    overlap,
)
from predcouncil.analysis.literature.consistency import lac_agent, lac_literature, lc_by_study, pairwise_ac
from predcouncil.analysis.literature.contexts import contrast
from predcouncil.analysis.literature.distances import distances
from predcouncil.analysis.literature.intervals import (
    RESAMPLES,
    estimate,
    mean_estimate,
    resample,
    resampled_consistencies,
)
from predcouncil.analysis.literature.reasons import (
    NO_SCORE,
    Reasons,
    explained,
    pairs,
    why_members_cannot_be_compared,
)
from predcouncil.analysis.literature.repeats import one_vote_each
from predcouncil.analysis.literature.scores import Scores
from predcouncil.analysis.literature.selection import counted, not_passed, selection
from predcouncil.analysis.literature.shuffles import SHUFFLES, shuffle_test
from predcouncil.analysis.literature.summary import consistency, summary
from predcouncil.analysis.literature.temperature import dispersion
from predcouncil.errors import InputError
from predcouncil.schemas.calibration import Calibration
from predcouncil.schemas.metrics import Agreement, Dispersion, Estimate, Metrics, Part
from predcouncil.schemas.summary import Summary

MOST_PERMUTATIONS = 1_000_000
# The default is 1,000, or 200 for a table of more cells than this, where each is slow and p is tiny anyway.
_LARGE_TABLE = 200_000


def check_sampling(permutations: int | None, seed: int) -> None:
    if not 0 <= (permutations or 0) <= MOST_PERMUTATIONS:
        raise InputError(f"permutations must be from 0 to {MOST_PERMUTATIONS:,}, not {permutations}.")
    if seed < 0:
        raise InputError(f"seed must be 0 or more, not {seed}.")


def analyse(
    everything: Scores,
    *,
    exam: Calibration | None = None,
    exclude: Collection[str] = (),
    all_members: bool = False,
    reference: str | None = None,
    permutations: int | None = None,
    seed: int = 0,
) -> Metrics:
    """Compute every metric from the studies and members that count. `all_members` overrides the exam."""
    check_sampling(permutations, seed)
    left_out = () if all_members else not_passed(everything, exam)
    scores = counted(everything, exclude, left_out)
    if reference and reference not in scores.ids:
        raise InputError(
            f"{reference} cannot be the reference: it is excluded, or another version is counted."
        )
    if permutations is None:
        permutations = 200 if scores.values.size > _LARGE_TABLE else 1000
    every_member, overview = everything.only(scores.ids), summary(scores)
    # Before the resamples are drawn, since each of the two takes much memory on a large map.
    shuffles = {name: shuffle_test(scores, name, permutations, seed) for name in SHUFFLES}
    weights, apart = resample(scores.scored, seed), distances(scores, reference)
    spread, contexts = _dispersions(scores), range(len(scores.glossary.context_ids))
    return Reasons(overview.reasons).record(
        Metrics,
        "No member was left out.",
        **{name: value for name, value in overview if name != "reasons"},
        permutations=permutations,
        resamples=RESAMPLES,
        seed=seed,
        selection=selection(everything, scores, exclude, left_out),
        members={
            model: robustness.member_record(
                every_member, model, model not in left_out, exam.members.get(model) if exam else None
            )
            for model in everything.models
        },
        means=_means(scores, weights),
        intervals=_intervals(scores, overview, weights),
        parts=_parts(scores),
        agreement=_agreement(scores, weights),
        shuffles=shuffles,
        distances=apart,
        dispersion=spread,
        dispersion_without_outliers=(
            _dispersions(scores.only(set(scores.ids) - set(apart.outliers))) if apart.outliers else spread
        ),
        contrasts=[
            contrast(scores, pair, apart.outliers, permutations, seed) for pair in combinations(contexts, 2)
        ],
        without_member=robustness.without_each_member(scores),
        with_all_members=robustness.variant(scores, one_vote_each(every_member).means) if left_out else None,
        empirical=robustness.empirical_only(scores),
        by_year=robustness.by_year(scores),
    )


def _dispersions(scores: Scores) -> dict[str, Dispersion]:
    return {context: dispersion(scores, c) for c, context in enumerate(scores.glossary.context_ids)}


def _means(scores: Scores, weights: Floats) -> dict[str, dict[str, Estimate]]:
    return {
        context: {
            hypothesis: mean_estimate(scores.positions[:, c, h], weights, NO_SCORE)
            for h, hypothesis in enumerate(scores.glossary.hypothesis_ids)
        }
        for c, context in enumerate(scores.glossary.context_ids)
    }


def _intervals(scores: Scores, overview: Summary, weights: Floats) -> dict[str, Estimate]:
    shared, repeated = _studies_with(lac_literature(scores.means)), _studies_with(lac_agent(scores.means))
    studies = {"ac": shared, "lac_lit": shared, "lac_agent": repeated, "lac": min(shared, repeated)}
    studies["lc"] = int(np.count_nonzero(lc_by_study(scores.positions)[1]))
    return {
        name: estimate(getattr(overview, name), replicates, studies[name], overview.reasons.get(name, ""))
        for name, replicates in resampled_consistencies(scores.means, weights).items()
    }


def _studies_with(terms: Floats) -> int:
    return int(defined(terms).any(axis=1).sum())


def _parts(scores: Scores) -> list[Part]:
    def slices(ids: tuple[str, ...]) -> list[tuple[str, slice]]:
        return [("", slice(None)), *((id_, slice(i, i + 1)) for i, id_ in enumerate(ids) if len(ids) > 1)]

    parts, glossary = [], scores.glossary
    for (context, c), (hypothesis, h) in product(
        slices(glossary.context_ids), slices(glossary.hypothesis_ids)
    ):
        means = scores.means[:, :, c, h]
        metrics = dict(consistency(means))
        parts.append(
            Reasons(metrics.pop("reasons")).record(
                Part,
                _why_no_agreement(means),
                **metrics,
                context=context,
                hypothesis=hypothesis,
                alpha=krippendorff_alpha(means),
                ac_pairs=pairs(scores.models, scores.models, pairwise_ac(means)),
            )
        )
    return parts


def _agreement(scores: Scores, weights: Floats) -> Agreement:
    means, reason = scores.means, _why_no_agreement(scores.means)
    alphas, mean_r = krippendorff_alpha(means, weights), float(mean_correlation(means))
    return explained(
        Agreement,
        reason,
        alpha=estimate(krippendorff_alpha(means), alphas, _studies_with(lac_literature(means)), reason),
        alpha_factors=krippendorff_alpha(scores.values),
        correlation=mean_r,
        overlap=overlap(scores.values),
        effective_judges=effective_judges(int(scores.voting.sum()), mean_r),
    )


def _why_no_agreement(means: Floats) -> str:
    if np.isnan(mean(lac_literature(means))):
        return why_members_cannot_be_compared(means)
    return "The members share too few scores, or those that they share do not vary."
