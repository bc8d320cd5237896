"""Select the studies and members that count toward the council's metrics."""

from collections.abc import Collection
from itertools import compress

import numpy as np

from predcouncil.analysis.literature.repeats import one_vote_each, repeats
from predcouncil.analysis.literature.scores import ABSENT, FAILED, Scores, in_scope
from predcouncil.schemas.calibration import Calibration
from predcouncil.schemas.metrics import Selection


def failed_exam(models: Collection[str], exam: Calibration | None) -> tuple[str, ...]:
    """The members that took the exam and did not pass."""
    results = exam.members if exam else {}
    return tuple(model for model in models if model in results and not results[model].passed)


def not_passed(scores: Scores, exam: Calibration | None) -> tuple[str, ...]:
    known = {*scores.standing.left_out, *failed_exam(scores.models, exam)}
    return tuple(model for model in scores.models if model in known)


def other_versions(scores: Scores, exclude: Collection[str]) -> dict[str, str]:
    """Map each duplicate version of a study to the version that is counted.

    The version that the others point to stands for them all, unless it has no score and another has.
    """
    family = {study.id: {study.id} for study in scores.studies}
    for study in scores.studies:
        if study.same_as:
            merged = family[study.id] | family.get(study.same_as, {study.same_as})
            family |= dict.fromkeys(merged, merged)
    rank = {
        study.id: (not scored, study.same_as is not None, study.id)
        for study, scored in zip(scores.studies, scores.scored, strict=True)
        if study.id not in exclude
    }
    chosen = {id_: min(rank[other] for other in family[id_] if other in rank)[-1] for id_ in rank}
    return {id_: other for id_, other in chosen.items() if other != id_}


def counted(scores: Scores, exclude: Collection[str], left_out: Collection[str]) -> Scores:
    """Without the excluded studies and the members left out, and with each study and each model once."""
    kept = one_vote_each(scores.only(models=set(scores.models) - set(left_out)))
    return kept.only(set(kept.ids) - {*exclude, *other_versions(kept, exclude)})


def selection(
    everything: Scores, scores: Scores, exclude: Collection[str], left_out: Collection[str]
) -> Selection:
    """Record how `scores` was selected from `everything`, and which studies have no specific scores."""
    passed = everything.only(models=set(everything.models) - set(left_out))
    # A study is known to be silent once some member has answered for all of it.
    answered = ~np.isin(scores.states[:, :, in_scope(scores.glossary)], (ABSENT, FAILED))
    judged = np.any(answered.all(axis=2), axis=1)
    general_only = scores.scored & ~scores.tells_contexts_apart & (len(scores.glossary.context_ids) > 1)
    return Selection(
        studies=scores.ids,
        members=scores.models,
        excluded=sorted(set(exclude)),
        versions=other_versions(passed, exclude),
        left_out=tuple(left_out),
        repeats=repeats(passed),
        silent=list(compress(scores.ids, ~scores.scored & judged)),
        unjudged=list(compress(scores.ids, ~scores.scored & ~judged)),
        general_only=list(compress(scores.ids, general_only)),
    )
