"""Detect members that are the same model under several names, and give them one vote."""

from dataclasses import replace

import numpy as np

from predcouncil.analysis.arrays import Floats, any_defined, defined, mean
from predcouncil.analysis.literature.scores import ABSENT, FAILED, GENERAL, NOT_ADDRESSED, SPECIFIC, Scores

# Two judges may well match on fewer scores than this, or on scores that take fewer values.
_FEWEST_SCORES, _FEWEST_VALUES = 10, 3
# Batching and rounding move one model's scores by less.
_SAME_SCORE = 0.005


def repeats(scores: Scores) -> dict[str, str]:
    """Map each member that duplicates an earlier one, by model or by scores, to that earlier member."""
    model = {name: scores.standing.same_model.get(name, name) for name in scores.models}
    found: dict[str, str] = {}
    for m, name in enumerate(scores.models):
        for k, earlier in enumerate(scores.models[:m]):
            if model[name] == model[earlier] or _is_copy(scores.values[:, m], scores.values[:, k]):
                found[name] = found.get(earlier, earlier)
                break
    return found


def one_vote_each(scores: Scores) -> Scores:
    """Merge duplicate members, putting the mean of their scores under the first one's name."""
    if not (found := repeats(scores)):
        return scores
    merged = scores.only(models=set(scores.models) - set(found))
    values, states = merged.values.copy(), merged.states.copy()
    for m, first in enumerate(merged.models):
        if first in found.values():
            own = [found.get(name, name) == first for name in scores.models]
            values[:, m] = mean(scores.values[:, own], axis=1)
            ranked = [SPECIFIC, GENERAL, NOT_ADDRESSED, FAILED]
            held = [(scores.states[:, own] == state).any(axis=1) for state in ranked]
            states[:, m] = np.select(held, ranked, ABSENT)
    return replace(merged, values=values, states=states)


def _is_copy(one: Floats, other: Floats) -> bool:
    """Whether two members' scores (study, context, factor) match on the studies that both scored."""
    if (np.abs(one - other) > _SAME_SCORE).any():
        return False
    both = any_defined(one, (1, 2)) & any_defined(other, (1, 2))
    given = one[both][defined(one[both])]
    varied = len(given) >= _FEWEST_SCORES and len(np.unique(given)) >= _FEWEST_VALUES
    return varied and np.array_equal(defined(one[both]), defined(other[both]))
