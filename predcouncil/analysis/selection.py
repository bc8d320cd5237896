"""Which studies and members count toward the council's figures."""

from collections.abc import Collection

from predcouncil.analysis.arrays import defined
from predcouncil.analysis.scores import Scores
from predcouncil.schemas.calibration import Calibration


def failed_exam(models: Collection[str], exam: Calibration | None) -> tuple[str, ...]:
    """The members that sat the exam and did not pass."""
    sat = exam.members if exam else {}
    return tuple(model for model in models if model in sat and not sat[model].passed)


def other_versions(scores: Scores) -> dict[str, str]:
    """Each study that is not counted, and the version of it that is.

    The version that the others point to stands for them all, unless it has no score and another has.
    """
    family = {study.id: {study.id} for study in scores.studies}
    for study in scores.studies:
        if study.same_as:
            merged = family[study.id] | family.get(study.same_as, {study.same_as})
            family |= dict.fromkeys(merged, merged)
    has_score = defined(scores.values).any(axis=(1, 2, 3))
    rank = {
        study.id: (not scored, study.same_as is not None, study.id)
        for study, scored in zip(scores.studies, has_score, strict=True)
    }
    counted = {id_: min(rank[other] for other in family[id_] if other in rank)[-1] for id_ in rank}
    return {id_: other for id_, other in counted.items() if other != id_}


def counted(scores: Scores, exclude: Collection[str], left_out: Collection[str]) -> Scores:
    """Without the excluded studies and the members left out, and with one version of each study."""
    kept = scores.only(set(scores.ids) - set(exclude), set(scores.models) - set(left_out))
    return kept.only(set(kept.ids) - set(other_versions(kept)))
