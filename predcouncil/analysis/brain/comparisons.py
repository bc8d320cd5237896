"""A sweep's tests against chance, by region and by target. One subject's shifts are in memory at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from predcouncil.analysis.brain.conditions import mapped_of
from predcouncil.analysis.brain.groups import SubjectGroup
from predcouncil.analysis.brain.subjects import Subject
from predcouncil.analysis.shift_test import ShiftTest, contrast_p, lead_p
from predcouncil.analysis.significance import q_values
from predcouncil.schemas.array import Array
from predcouncil.schemas.sweep import Condition, Modality, Sweep


class Fits(Protocol):
    """A sweep's finished fits."""

    sweep: Sweep
    conditions: list[Condition]

    def scores(self, subject: Subject, condition: Condition, name: str = "r") -> Array | None:
        """One of a fit's arrays over all the subject's targets, or None if any part of it is missing."""

    def sampled_targets(self, subject: Subject, modality: Modality) -> Array:
        """Those that are shifted in a condition that is not mapped."""


@dataclass(frozen=True)
class Comparison:
    """Whether a score lies above chance, or above another."""

    # A subject's one side or two. Each is the mean score of its conditions.
    sides: Callable[[Subject], Sequence[Sequence[Condition]]]
    two_sided: bool = False


@dataclass(frozen=True)
class Significance:
    # By region.
    chance: Array
    p: Array
    # Each group's corrected p by target: NaN unless every target was shifted.
    target_q: Sequence[Array]


def comparison_of(*conditions: Condition, two_sided: bool = False) -> Comparison:
    return Comparison(lambda _: [[each] for each in conditions], two_sided)


class _Tests:
    """Those of each side, and of their difference."""

    def __init__(self, shifts: int, columns: int) -> None:
        self.first, self.second, self.difference, self.gain = (ShiftTest(shifts, columns) for _ in range(4))

    def add(self, sides: Sequence[Array], columns: Array | None = None) -> None:
        self.first.add(sides[0], columns)
        if len(sides) > 1:
            self.second.add(sides[1], columns)
            self.difference.add(sides[0] - sides[1], columns)
            # In variance explained. A step in r is far easier to come by near 0, where the shifts score.
            self.gain.add(sides[0] * np.abs(sides[0]) - sides[1] * np.abs(sides[1]), columns)

    @property
    def chance(self) -> Array:
        return (self.difference if self.difference.subjects.any() else self.first).chance

    def p(self, two_sided: bool) -> Array:
        if not self.difference.subjects.any():
            return self.first.p()
        if two_sided:
            return contrast_p(self.difference, self.first, self.second)
        return lead_p(self.gain, self.first)


def run_test(
    comparison: Comparison,
    fits: Fits,
    groups: Sequence[SubjectGroup],
    regions: Sequence[str],
    only: Subject | None = None,
) -> Significance:
    """For the group, or `only` for one subject."""
    if not (shifts := fits.sweep.shifts):
        unknown = np.full(len(regions), np.nan)
        return Significance(unknown, unknown, list(map(_untested, groups)))
    by_region, target_q = _Tests(shifts, len(regions)), []
    for group in groups:
        by_target, is_whole = _Tests(shifts, len(group.targets)), True
        for subject in [only] if only else group.subjects:
            if found := _shifted_scores(fits, subject, comparison.sides(subject)):
                targets, sides = found
                places = np.searchsorted(group.targets, targets)
                by_region.add([group.region_means(each, regions, places) for each in sides])
                if is_whole := is_whole and len(targets) == len(subject.targets):
                    by_target.add(sides, places)
        target_q.append(q_values(by_target.p(comparison.two_sided)) if is_whole else _untested(group))
    return Significance(by_region.chance, by_region.p(comparison.two_sided), target_q)


def _shifted_scores(
    fits: Fits, subject: Subject, sides: Sequence[Sequence[Condition]]
) -> tuple[Array, list[Array]] | None:
    """The targets shifted in all these conditions, and each side's mean (1 + shift, target) for them."""
    conditions, mapped = [condition for side in sides for condition in side], set(mapped_of(fits.sweep))
    if not all(subject.has(each.modality) for each in conditions):
        return None
    is_whole, scores = mapped.issuperset(conditions), {}
    targets = subject.targets if is_whole else fits.sampled_targets(subject, conditions[0].modality)
    places = np.searchsorted(subject.targets, targets)
    for condition in conditions:
        r, null = (fits.scores(subject, condition, name) for name in ("r", "null"))
        if r is None or null is None:
            return None
        scores[condition] = np.vstack([r[places], null[:, places] if condition in mapped else null])
    return targets, [np.mean([scores[each] for each in side], 0, float) for side in sides]


def _untested(group: SubjectGroup) -> Array:
    """It takes no memory, and most conditions of a large sweep have it."""
    return np.broadcast_to(np.nan, len(group.targets))
