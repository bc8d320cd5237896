"""Robustness checks of a map: with other members, with empirical studies only, and year by year."""

import numpy as np

from predcouncil.analysis.arrays import Floats, defined, mean, ratio
from predcouncil.analysis.literature.consistency import msd
from predcouncil.analysis.literature.reasons import Reasons, pairs
from predcouncil.analysis.literature.scores import ABSENT, FAILED, Scores, council_means
from predcouncil.analysis.literature.summary import headline
from predcouncil.analysis.literature.temperature import cloud
from predcouncil.schemas.calibration import Skill
from predcouncil.schemas.glossary import Glossary
from predcouncil.schemas.metrics import Cloud, MemberRecord, Subset, Variant


def variant(scores: Scores, other_means: Floats) -> Variant:
    """The metrics of the same studies under another set of members, and how far the studies move."""
    glossary, positions = scores.glossary, council_means(other_means)
    metrics = dict(headline(other_means, glossary))
    moves = np.sqrt(msd(positions, scores.positions))
    return Reasons(metrics.pop("reasons")).record(
        Variant,
        "No study has the same coordinate in both maps.",
        **metrics,
        mean_move=mean(moves),
        largest_move=max(moves[defined(moves)], default=None),
        scored_studies=int(defined(positions).any(axis=(1, 2)).sum()),
        means=pairs(glossary.context_ids, glossary.hypothesis_ids, mean(positions, axis=0)),
    )


def without_each_member(scores: Scores) -> dict[str, Variant]:
    voting = np.flatnonzero(scores.voting)
    if len(voting) < 2:
        return {}
    return {scores.models[m]: variant(scores, np.delete(scores.means, m, axis=1)) for m in voting}


def empirical_only(scores: Scores) -> Subset:
    chosen = scores.only([study.id for study in scores.studies if study.type == "empirical"])
    metrics = dict(headline(chosen.means, scores.glossary))
    return Subset(**metrics, studies=chosen.ids, clouds=_clouds(chosen.positions, scores.glossary))


def by_year(scores: Scores) -> dict[int, dict[str, Cloud]]:
    """The map as it stood at the end of each year that added a scored study. Undated studies are left out."""
    years = np.array([study.year for study in scores.studies], dtype=float)
    return {
        int(year): _clouds(scores.positions[years <= year], scores.glossary)
        for year in np.unique(years[defined(years) & scores.scored])
    }


def member_record(scores: Scores, model: str, counted: bool, exam: Skill | None) -> MemberRecord:
    m = scores.models.index(model)
    values, states = scores.values[:, m], scores.states[:, m]
    cells, scored = int((states != ABSENT).sum()), int(defined(values).sum())
    return Reasons({} if exam else {"exam": "It has finished no exam."}).record(
        MemberRecord,
        "It gave no score.",
        counted=counted,
        cells=cells,
        scored=scored,
        failed=int((states == FAILED).sum()),
        studies=int(defined(values).any(axis=(1, 2)).sum()),
        coverage=ratio(scored, cells),
        strength=mean(np.abs(values)),
        exam=exam,
    )


def _clouds(positions: Floats, glossary: Glossary) -> dict[str, Cloud]:
    return {
        id_: cloud(positions[:, c], glossary.hypothesis_ids) for c, id_ in enumerate(glossary.context_ids)
    }
