"""From stored fits to tables and maps. One condition's maps are in memory at a time."""

from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from predcouncil.analysis.arrays import any_defined, defined, filled, mean, standard_error
from predcouncil.analysis.best_option import best_option, other_subjects, score_of_best
from predcouncil.analysis.brain import conditions
from predcouncil.analysis.brain.ceiling import share_of_ceiling
from predcouncil.analysis.brain.comparisons import Comparison, Fits, Significance, comparison_of, run_test
from predcouncil.analysis.brain.conditions import Series
from predcouncil.analysis.brain.contrasts import ModelContrast
from predcouncil.analysis.brain.groups import SubjectGroup
from predcouncil.analysis.brain.subjects import Subject
from predcouncil.analysis.significance import FEWEST_SUBJECTS, q_values, simes_p
from predcouncil.schemas.array import Array
from predcouncil.schemas.sweep import CEILING, CEILING_SHARE, Condition, SweepModel
from predcouncil.schemas.sweep_results import NAMES, BrainMap, Curve, SweepTables, map_name

_Names = tuple[Any, ...]
_GROUP = [*NAMES, "region", "subjects", "r", "sem", "p", "q", "significant", "chance"]
_BEST = ["kind", "model", "region", "best", "r", "sem", "p", "q", "mean_argmax"]
_PERMUTATIONS = ["subject", "model", "layer", "region", "r", "p", "q", "significant", "chance"]


class Aggregation:
    def __init__(
        self,
        fits: Fits,
        groups: Sequence[SubjectGroup],
        contrasts: Sequence[ModelContrast],
        save: Callable[[BrainMap], None],
    ) -> None:
        self.fits, self.sweep, self.groups, self.save = fits, fits.sweep, groups, save
        self.contrasts = contrasts
        self.subjects = [subject.name for group in groups for subject in group.subjects]
        self.regions = list(dict.fromkeys(name for group in groups for name in group.regions))
        # Each analysis's (subject, region).
        self.means: dict[_Names, Array] = {}
        self.tests = {each: self._test(_comparison(each)) for each in fits.conditions}

    def results(self, ceilings: Sequence[Array]) -> SweepTables:
        """`ceilings` has each group's (subject, target), or is empty if the sweep asks for none."""
        rows = [self._add(each.names, self._scores(each), found) for each, found in self.tests.items()]
        if ceilings:
            rows.append(self._add((CEILING, None, None, None), ceilings))
            rows += [self._add_share(model, ceilings) for model in self.sweep.models]
        rows += map(self._add_contrast, self.contrasts)
        series = [each for model in self.sweep.models for each in conditions.series_of(self.sweep, model)]
        summary = [
            (subject, *names, region, r)
            for row, subject in enumerate(self.subjects)
            for names, means in self.means.items()
            for region, r in zip(self.regions, means[row].tolist(), strict=True)
        ]
        best = [self._best(each) for each in series if len(each.conditions) > 1]
        tested = pd.concat([*rows, *self._over_controls()], ignore_index=True).reindex(columns=_GROUP)
        return SweepTables(
            summary=_typed(pd.DataFrame(summary, columns=["subject", *NAMES, "region", "r"])),
            group=_typed(tested),
            best=_typed(pd.concat(best, ignore_index=True) if best else pd.DataFrame(columns=_BEST)),
            permutations=_typed(pd.DataFrame(list(self._subject_tests()), columns=_PERMUTATIONS)),
            curves=[
                Curve(
                    each.kind,
                    each.model,
                    tuple(each.conditions),
                    tuple(c.names for c in each.conditions.values()),
                )
                for each in series
            ],
        )

    def _scores(self, condition: Condition) -> list[Array]:
        """Each group's (subject, target): R, or for a forecast its gain F."""
        scores = [
            np.stack([group.spread(each, self.fits.scores(each, condition)) for each in group.subjects])
            for group in self.groups
        ]
        if len(condition.blocks) == 1:
            return scores
        return [
            r - base for r, base in zip(scores, self._scores(conditions.baseline_of(condition)), strict=True)
        ]

    def _test(self, comparison: Comparison) -> Significance:
        return run_test(comparison, self.fits, self.groups, self.regions)

    def _add_share(self, model: SweepModel, ceilings: Sequence[Array]) -> pd.DataFrame:
        main, names = conditions.main_score_of(model), (CEILING_SHARE, model.title, model.main_layer, None)
        pairs = zip(self._scores(main), ceilings, strict=True)
        shares = [share_of_ceiling(*pair, self.sweep.least_ceiling) for pair in pairs]
        self.means[names] = np.where(self._passed(self.tests[main].p), self._by_region(shares), np.nan)
        self._save(map_name(*names), self._above_chance(shares, main))
        return self._rows(self.means[names], names)

    def _add_contrast(self, contrast: ModelContrast) -> pd.DataFrame:
        """ΔR between the main layers."""
        mains = {model.title: conditions.main_score_of(model) for model in self.sweep.models}

        def sides(subject: Subject) -> list[list[Condition]]:
            return [[mains[name] for name in side] for side in contrast.sides[subject]]

        def difference(group: SubjectGroup, subject: Subject) -> Array:
            first, second = (
                np.mean([group.spread(subject, self.fits.scores(subject, each)) for each in side], 0)
                for side in sides(subject)
            )
            return np.asarray(first - second)

        scores = [np.stack([difference(group, each) for each in group.subjects]) for group in self.groups]
        found = self._test(Comparison(sides, two_sided=True))
        return self._add((contrast.analysis, contrast.name, None, None), scores, found)

    def _add(self, names: _Names, scores: Sequence[Array], found: Significance | None = None) -> pd.DataFrame:
        self.means[names] = self._by_region(scores)
        self._save(map_name(*names), scores)
        rows, group = self._rows(self.means[names], names, found), self.groups[0]
        if found and defined(q := found.target_q[0]).any():
            self.save(BrainMap(f"{map_name(*names)}_q", group.space, group.targets, q))
            rows["significant"] = group.region_means(self._discovered(q, mean(scores[0], 0)), self.regions)
        return rows

    def _discovered(self, q: Array, r: Array) -> Array:
        return np.where(defined(q), (q < self.sweep.fdr) & (r > 0), np.nan)

    def _passed(self, p: Array) -> Array:
        """The regions above chance, or all if nothing is tested. The first, the whole, stands alone."""
        return np.asarray((np.append(p[0], q_values(p)[1:]) < self.sweep.fdr) | (not self.sweep.shifts))

    def _above_chance(self, values: Sequence[Array], main: Condition) -> list[Array]:
        """Each group's (subject, target), without the targets where the model is at chance."""
        pairs = zip(values, self.tests[main].target_q, strict=True)
        return [np.where((q < self.sweep.fdr) | (not self.sweep.shifts), own, np.nan) for own, q in pairs]

    def _by_region(self, values: Sequence[Array]) -> Array:
        pairs = zip(self.groups, values, strict=True)
        return np.vstack([group.region_means(each, self.regions) for group, each in pairs])

    def _save(self, name: str, values: Sequence[Array]) -> None:
        for group, own in zip(self.groups, values, strict=True):
            maps: dict[str | None, Array] = {
                each.name: row for each, row in zip(group.subjects, own, strict=True)
            }
            if group is self.groups[0]:
                maps[None] = mean(own, 0)
            for subject, row in maps.items():
                if defined(row).any():
                    self.save(BrainMap(name, group.space, group.targets, row, subject))

    def _summed_up(self, means: Array) -> pd.DataFrame:
        """From (subject, region)."""
        columns = {"subjects": defined(means).sum(0), "r": mean(means, 0), "sem": standard_error(means)}
        return pd.DataFrame({"region": self.regions, **columns})

    def _rows(self, means: Array, names: _Names, found: Significance | None = None) -> pd.DataFrame:
        rows = self._summed_up(means).assign(**dict(zip(NAMES, names, strict=True)))
        return rows.assign(chance=found.chance, p=found.p, q=q_values(found.p)) if found else rows

    def _over_controls(self) -> Iterator[pd.DataFrame]:
        """Each model's main layer less each control, subject by subject."""
        for model in self.sweep.models:
            main = conditions.main_score_of(model)
            for control in conditions.controls_of(self.sweep, model):
                yield self._rows(
                    self.means[main.names] - self.means[control.names],
                    (f"over_{control.analysis}", model.title, model.main_layer, None),
                    self._test(comparison_of(main, control, two_sided=True)),
                )

    def _best(self, series: Series) -> pd.DataFrame:
        """A region has a best option only if some option lies above chance, allowing for their number."""
        options = series.conditions.values()
        means = np.stack([self.means[condition.names] for condition in options])
        lone = len(self.subjects) == 1
        held_out = self._chosen_in_training(series) if lone else score_of_best(other_subjects(means), means)
        p = simes_p(np.stack([self.tests[condition].p for condition in options]))
        best, preferred, passed = best_option(mean(means, 1)), self._argmax(series), self._passed(p)
        if passed.any():
            [model] = [each for each in self.sweep.models if each.title == series.model]
            painted = self._above_chance(preferred, conditions.main_score_of(model))
            self._save(map_name(f"best_{series.kind}", series.model), painted)
        named = np.array(list(series.conditions))[filled(best).astype(int)]
        return self._summed_up(held_out).assign(
            kind=series.kind,
            model=series.model,
            best=np.where(defined(best) & passed, named, np.nan),
            p=p,
            q=q_values(p),
            mean_argmax=np.where(passed, mean(self._by_region(preferred), 0), np.nan),
        )[_BEST]

    def _argmax(self, series: Series) -> list[Array]:
        """The paper's d′ and k′: each subject's best option for each target."""
        shapes = [(len(group.subjects), len(group.targets)) for group in self.groups]
        highest, best = ([np.full(shape, start) for shape in shapes] for start in (-np.inf, np.nan))
        for option, condition in series.conditions.items():
            for top, chosen, scores in zip(highest, best, self._scores(condition), strict=True):
                chosen[scores > top] = option
                np.fmax(top, scores, out=top)
        return best

    def _chosen_in_training(self, series: Series) -> Array:
        """A lone subject's (1, region): each fold scores the option that fits its training rows best."""
        [group], options = self.groups, list(series.conditions.values())

        def by_fold(condition: Condition, name: str) -> Array:
            values = group.spread(group.subjects[0], self.fits.scores(group.subjects[0], condition, name))
            return np.broadcast_to(
                group.region_means(values, self.regions), (self.sweep.folds, len(self.regions))
            )

        fit, r = (np.stack([by_fold(each, name) for each in options]) for name in ("fold_fit", "fold_r"))
        if len(options[0].blocks) > 1:
            r -= by_fold(conditions.baseline_of(options[0]), "fold_r")
        return mean(score_of_best(fit, r), 0)[None]

    def _subject_tests(self) -> Iterator[tuple[Any, ...]]:
        """With too few subjects to speak for a population, each is also tested alone."""
        if len(self.subjects) >= FEWEST_SUBJECTS or not self.sweep.shifts:
            return
        pairs = [(group, subject) for group in self.groups for subject in group.subjects]
        for main, (group, subject) in product(map(conditions.main_score_of, self.sweep.models), pairs):
            r = group.spread(subject, self.fits.scores(subject, main))
            if not any_defined(r, None):
                continue
            found = run_test(comparison_of(main), self.fits, [group], self.regions, subject)
            [q] = found.target_q
            self.save(BrainMap(f"{map_name(*main.names)}_q", group.space, group.targets, q, subject.name))
            means, shares = (group.region_means(each, self.regions) for each in (r, self._discovered(q, r)))
            for row in zip(
                self.regions, means, found.p, q_values(found.p), shares, found.chance, strict=True
            ):
                yield subject.name, *main.names[1:3], *row


def _comparison(condition: Condition) -> Comparison:
    """Whether it scores above chance, or for a forecast whether it gains."""
    if len(condition.blocks) == 1:
        return comparison_of(condition)
    return comparison_of(condition, conditions.baseline_of(condition))


def _typed(table: pd.DataFrame) -> pd.DataFrame:
    """Without the rows that have no score, and with whole numbers that may be missing."""
    whole = {name: "Int64" for name in ("layer", "distance", "best") if name in table}
    return table.dropna(subset="r").astype(whole).reset_index(drop=True)
