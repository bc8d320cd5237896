"""From stored fits to tables and maps. One condition's maps are in memory at a time."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from predcouncil.analysis import significance
from predcouncil.analysis.arrays import any_defined, defined, filled, mean, standard_error
from predcouncil.analysis.brain import share_of_ceiling
from predcouncil.analysis.choosing import best_option, other_subjects, score_of_best
from predcouncil.pipelines.brain import conditions
from predcouncil.pipelines.brain.conditions import Series
from predcouncil.pipelines.brain.contrasts import Contrast
from predcouncil.pipelines.brain.fitting import Fitting
from predcouncil.pipelines.brain.intake import Subject
from predcouncil.pipelines.brain.panels import Panel, ceilings_of
from predcouncil.schemas.array import Array
from predcouncil.schemas.sweep import CEILING, CEILING_SHARE, Condition, SweepModel
from predcouncil.schemas.sweep_results import NAMES, BrainMap, Curve, SweepResults, map_name

_Names = tuple[Any, ...]
_BEST = ["kind", "model", "region", "best", "r", "sem", "p", "q", "mean_argmax"]
_PERMUTATIONS = ["subject", "model", "layer", "region", "r", "p", "q", "significant"]


class Gathering:
    def __init__(
        self,
        fitting: Fitting,
        panels: Sequence[Panel],
        contrasts: Sequence[Contrast],
        save: Callable[[BrainMap], None],
    ) -> None:
        self.fitting, self.sweep, self.panels, self.save = fitting, fitting.sweep, panels, save
        self.contrasts = contrasts
        self.subjects = [subject.name for panel in panels for subject in panel.subjects]
        self.regions = list(dict.fromkeys(name for panel in panels for name in panel.regions))
        # Each analysis's (subject, region).
        self.means: dict[_Names, Array] = {}

    def results(self) -> SweepResults:
        group = [self._add(each.names, self._scores(each)) for each in self.fitting.conditions]
        if CEILING in self.sweep.controls:
            ceilings = [ceilings_of(panel, self.fitting.shelf, self.sweep.folds) for panel in self.panels]
            group.append(self._add((CEILING, None, None, None), ceilings))
            group += [self._add_share(model, ceilings) for model in self.sweep.models]
        group += [
            self._add((each.analysis, each.name, None, None), self._contrast(each)) for each in self.contrasts
        ]
        series = [each for model in self.sweep.models for each in conditions.series_of(self.sweep, model)]
        summary = [
            (subject, *names, region, r)
            for row, subject in enumerate(self.subjects)
            for names, means in self.means.items()
            for region, r in zip(self.regions, means[row].tolist(), strict=True)
        ]
        best = [self._best(each) for each in series if len(each.conditions) > 1]
        tested = pd.concat([*group, *self._over_controls()], ignore_index=True)
        return SweepResults(
            summary=_typed(pd.DataFrame(summary, columns=["subject", *NAMES, "region", "r"])),
            group=_typed(tested),
            best=_typed(pd.concat(best, ignore_index=True) if best else pd.DataFrame(columns=_BEST)),
            permutations=_typed(pd.DataFrame(list(self._permutation_tests()), columns=_PERMUTATIONS)),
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
        """Each panel's (subject, target): R, or for a forecast its gain F."""
        scores = [
            np.stack([panel.spread(each, self.fitting.scores(each, condition)) for each in panel.subjects])
            for panel in self.panels
        ]
        if len(condition.blocks) == 1:
            return scores
        return [
            r - base for r, base in zip(scores, self._scores(conditions.baseline_of(condition)), strict=True)
        ]

    def _add_share(self, model: SweepModel, ceilings: Sequence[Array]) -> pd.DataFrame:
        scores = self._scores(conditions.brain_score_of(model, model.main_layer))
        shares = [
            share_of_ceiling(*pair, self.sweep.least_ceiling) for pair in zip(scores, ceilings, strict=True)
        ]
        return self._add((CEILING_SHARE, model.title, model.main_layer, None), shares)

    def _contrast(self, contrast: Contrast) -> list[Array]:
        """Each panel's (subject, target): ΔR between the main layers."""
        mains = {
            model.title: conditions.brain_score_of(model, model.main_layer) for model in self.sweep.models
        }

        def difference(panel: Panel, subject: Subject) -> Array:
            first, second = (
                np.mean(
                    [panel.spread(subject, self.fitting.scores(subject, mains[name])) for name in side], 0
                )
                for side in contrast.sides[subject]
            )
            return np.asarray(first - second)

        return [np.stack([difference(panel, each) for each in panel.subjects]) for panel in self.panels]

    def _add(self, names: _Names, scores: Sequence[Array]) -> pd.DataFrame:
        self.means[names] = self._by_region(scores)
        self._save(map_name(*names), scores)
        rows, panel = (
            self._tested(self.means[names]).assign(**dict(zip(NAMES, names, strict=True))),
            self.panels[0],
        )
        q = significance.q_values(significance.wilcoxon_p(scores[0]))
        if defined(q).any():
            self.save(BrainMap(f"{map_name(*names)}_q", panel.space, panel.targets, q))
            rows["significant"] = panel.region_means(self._discovered(q, mean(scores[0], 0)), self.regions)
        return rows.reindex(columns=[*NAMES, "region", "subjects", "r", "sem", "p", "q", "significant"])

    def _discovered(self, q: Array, r: Array) -> Array:
        return np.where(defined(q), (q < self.sweep.fdr) & (r > 0), np.nan)

    def _by_region(self, values: Sequence[Array]) -> Array:
        pairs = zip(self.panels, values, strict=True)
        return np.vstack([panel.region_means(each, self.regions) for panel, each in pairs])

    def _save(self, name: str, values: Sequence[Array]) -> None:
        for panel, own in zip(self.panels, values, strict=True):
            maps: dict[str | None, Array] = {
                each.name: row for each, row in zip(panel.subjects, own, strict=True)
            }
            if panel is self.panels[0]:
                maps[None] = mean(own, 0)
            for subject, row in maps.items():
                if defined(row).any():
                    self.save(BrainMap(name, panel.space, panel.targets, row, subject))

    def _tested(self, means: Array) -> pd.DataFrame:
        """(subject, region) against 0, across subjects."""
        p = significance.wilcoxon_p(means)
        columns = {"subjects": defined(means).sum(0), "r": mean(means, 0), "sem": standard_error(means)}
        return pd.DataFrame({"region": self.regions, **columns, "p": p, "q": significance.q_values(p)})

    def _over_controls(self) -> Iterator[pd.DataFrame]:
        """Each model's main layer less each control, subject by subject."""
        for model in self.sweep.models:
            main = conditions.brain_score_of(model, model.main_layer)
            for control in conditions.controls_of(self.sweep, model):
                rows = self._tested(self.means[main.names] - self.means[control.names])
                yield rows.assign(
                    analysis=f"over_{control.analysis}", model=model.title, layer=model.main_layer
                )

    def _best(self, series: Series) -> pd.DataFrame:
        means = np.stack([self.means[condition.names] for condition in series.conditions.values()])
        lone = len(self.subjects) == 1
        held_out = self._chosen_in_training(series) if lone else score_of_best(other_subjects(means), means)
        best, preferred = best_option(mean(means, 1)), self._argmax(series)
        self._save(map_name(f"best_{series.kind}", series.model), preferred)
        return self._tested(held_out).assign(
            kind=series.kind,
            model=series.model,
            best=np.where(defined(best), np.array(list(series.conditions))[filled(best).astype(int)], np.nan),
            mean_argmax=mean(self._by_region(preferred), 0),
        )[_BEST]

    def _argmax(self, series: Series) -> list[Array]:
        """The paper's d′ and k′: each subject's best option for each target."""
        shapes = [(len(panel.subjects), len(panel.targets)) for panel in self.panels]
        highest, best = ([np.full(shape, start) for shape in shapes] for start in (-np.inf, np.nan))
        for option, condition in series.conditions.items():
            for top, chosen, scores in zip(highest, best, self._scores(condition), strict=True):
                chosen[scores > top] = option
                np.fmax(top, scores, out=top)
        return best

    def _chosen_in_training(self, series: Series) -> Array:
        """A lone subject's (1, region): each fold scores the option that fits its training rows best."""
        [panel], options = self.panels, list(series.conditions.values())

        def by_fold(condition: Condition, name: str) -> Array:
            values = panel.spread(panel.subjects[0], self.fitting.scores(panel.subjects[0], condition, name))
            return np.broadcast_to(
                panel.region_means(values, self.regions), (self.sweep.folds, len(self.regions))
            )

        fit, r = (np.stack([by_fold(each, name) for each in options]) for name in ("fold_fit", "fold_r"))
        if len(options[0].blocks) > 1:
            r -= by_fold(conditions.baseline_of(options[0]), "fold_r")
        return mean(score_of_best(fit, r), 0)[None]

    def _permutation_tests(self) -> Iterator[tuple[Any, ...]]:
        listeners = [(panel, subject) for panel in self.panels for subject in panel.subjects]
        for condition in self.fitting.permuted:
            for panel, subject in listeners:
                r, null = (
                    panel.spread(subject, self.fitting.scores(subject, condition, n)) for n in ("r", "null")
                )
                if not any_defined(r, None):
                    continue
                q = significance.q_values(significance.pooled_permutation_p(r, null))
                self.save(
                    BrainMap(f"{map_name(*condition.names)}_q", panel.space, panel.targets, q, subject.name)
                )
                observed, shuffled, found = (
                    panel.region_means(each, self.regions) for each in (r, null, self._discovered(q, r))
                )
                p = significance.permutation_p(observed, shuffled)
                for row in zip(self.regions, observed, p, significance.q_values(p), found, strict=True):
                    yield subject.name, *condition.names[1:3], *row


def _typed(table: pd.DataFrame) -> pd.DataFrame:
    """Without the rows that have no score, and with whole numbers that may be missing."""
    whole = {name: "Int64" for name in ("layer", "distance", "best") if name in table}
    return table.dropna(subset="r").astype(whole).reset_index(drop=True)
