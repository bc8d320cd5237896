"""A sweep's tests against chance, by region and by target. One subject's shifts are in memory at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from predcouncil.analysis.chance import ShiftTest, contrast_p, lead_p
from predcouncil.analysis.significance import q_values
from predcouncil.pipelines.brain.fitting import Fitting
from predcouncil.pipelines.brain.intake import Subject
from predcouncil.pipelines.brain.panels import SubjectGroup
from predcouncil.schemas.array import Array
from predcouncil.schemas.sweep import Condition


@dataclass(frozen=True)
class Comparison:
    """Whether a score lies above chance, or above another."""

    # A subject's one side or two. Each is the mean score of its conditions.
    sides: Callable[[Subject], Sequence[Sequence[Condition]]]
    two_sided: bool = False


@dataclass(frozen=True)
class TestResult:
    # By region.
    chance: Array
    p: Array
    # Each panel's corrected p by target: NaN unless every target was shifted.
    target_q: Sequence[Array]


def question_of(*conditions: Condition, two_sided: bool = False) -> Comparison:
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


def answer(
    question: Comparison,
    fitting: Fitting,
    panels: Sequence[SubjectGroup],
    regions: Sequence[str],
    only: Subject | None = None,
) -> TestResult:
    """For the group, or `only` for one subject."""
    if not (shifts := fitting.sweep.shifts):
        unknown = np.full(len(regions), np.nan)
        return TestResult(unknown, unknown, list(map(_untested, panels)))
    by_region, target_q = _Tests(shifts, len(regions)), []
    for panel in panels:
        by_target, is_whole = _Tests(shifts, len(panel.targets)), True
        for subject in [only] if only else panel.subjects:
            if found := fitting.shifted_scores(subject, question.sides(subject)):
                targets, sides = found
                places = np.searchsorted(panel.targets, targets)
                by_region.add([panel.region_means(each, regions, places) for each in sides])
                if is_whole := is_whole and len(targets) == len(subject.targets):
                    by_target.add(sides, places)
        target_q.append(q_values(by_target.p(question.two_sided)) if is_whole else _untested(panel))
    return TestResult(by_region.chance, by_region.p(question.two_sided), target_q)


def _untested(panel: SubjectGroup) -> Array:
    """It takes no memory, and most conditions of a large sweep have it."""
    return np.broadcast_to(np.nan, len(panel.targets))
