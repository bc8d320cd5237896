"""The input and output of an experiment's report, and the rule that decides whether a prediction holds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from predcouncil.analysis.seeds import over_seeds
from predcouncil.report.sheet import Section
from predcouncil.schemas.imlepp import Prediction


@dataclass(frozen=True)
class TrialResults:
    """`trials` has the plan's conditions, each with what its tasks returned."""

    settings: Mapping[str, Any]
    seeds: tuple[int, ...]
    trials: Mapping[str, Sequence[Mapping[str, NDArray[Any]]]]

    def stacked(self, condition: str, name: str) -> NDArray[Any]:
        """(seed, ...)."""
        return np.stack([trial[name] for trial in self.trials[condition]])


@dataclass(frozen=True)
class ExperimentReport:
    title: str
    predictions: Sequence[Prediction]
    # One value for each seed, under a name in snake case. Tabled with intervals, and put in results.json.
    measures: Mapping[str, ArrayLike]
    sections: Sequence[Section]
    # More files, by name, such as "dwell_times.csv".
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    # More entries for results.json. They may hold arrays and NaN.
    extra: Mapping[str, Any] = field(default_factory=dict)
    cautions: Sequence[str] = ()


def exceeds(
    claim: str, control: str, measure: str, values: ArrayLike, baseline: ArrayLike = 0.0, form: str = ".3f"
) -> Prediction:
    """The usual rule: seed by seed, `values` lies above `baseline`, which may be one number.

    `measure` names the values, as in "the share of objects noticed". For "lies below", see `falls_below`.
    """
    return _compared(claim, control, measure, values, baseline, form, above=True)


def falls_below(
    claim: str, control: str, measure: str, values: ArrayLike, baseline: ArrayLike = 0.0, form: str = ".3f"
) -> Prediction:
    return _compared(claim, control, measure, values, baseline, form, above=False)


def _compared(
    claim: str, control: str, measure: str, values: ArrayLike, baseline: ArrayLike, form: str, *, above: bool
) -> Prediction:
    gap = over_seeds(np.subtract(values, baseline))
    subject, side = f"{measure[:1].upper()}{measure[1:]} is", "above" if above else "below"
    if np.ndim(baseline):
        ours, theirs = over_seeds(values).mean, over_seeds(baseline).mean
        evidence = f"{subject} {ours:{form}} against {theirs:{form}}, a difference of {gap.describe(form)}."
        rule = f"{subject} {side} the control's, by the 95% interval of the difference over seeds."
    else:
        evidence = f"{subject} {over_seeds(values).describe(form)}."
        rule = f"{subject} {side} {over_seeds(baseline).mean:g}, by its 95% interval over seeds."
    held = None if gap.seeds < 2 else gap.low > 0 if above else gap.high < 0
    return Prediction(claim=claim, control=control, rule=rule, held=held, evidence=evidence)
