"""Measure how much predictors add to a baseline regression, on held-out text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

_RESAMPLES = 2000


@dataclass(frozen=True)
class Increment:
    """`saved` is each row's fall in held-out squared error, as a share of the outcome's variance."""

    saved: NDArray[np.float64]
    # The sum of the predictors' coefficients, fitted on all rows.
    slope: float

    @property
    def gain(self) -> float:
        """In held-out R². A useless predictor loses a little."""
        return float(self.saved.mean())


def increment(
    outcome: NDArray[Any], baseline: NDArray[Any], predictors: NDArray[Any], folds: NDArray[Any]
) -> Increment:
    """`baseline` and `predictors` are (row, column). Each fold is predicted from the others."""
    without = np.column_stack([np.ones(len(outcome)), baseline])
    full = np.column_stack([without, predictors])
    saved = _held_out_errors(outcome, without, folds) ** 2 - _held_out_errors(outcome, full, folds) ** 2
    slope = np.linalg.lstsq(full, outcome)[0][without.shape[1] :].sum()
    return Increment(saved / (outcome.var() or np.nan), float(slope))


def interval_over(groups: NDArray[Any], values: Sequence[NDArray[Any]]) -> tuple[float, float]:
    """The 95% interval of the mean over seeds and rows, by a bootstrap over whole groups of rows."""
    group = np.unique(groups, return_inverse=True)[1]
    sums, sizes = np.bincount(group, np.mean(values, axis=0)), np.bincount(group)
    drawn = np.random.default_rng(0).integers(len(sums), size=(_RESAMPLES, len(sums)))
    low, high = np.quantile(sums[drawn].sum(1) / sizes[drawn].sum(1), [0.025, 0.975]).tolist()
    return low, high


def _held_out_errors(outcome: NDArray[Any], design: NDArray[Any], folds: NDArray[Any]) -> NDArray[np.float64]:
    errors = np.empty(len(outcome))
    for fold in np.unique(folds):
        test = folds == fold
        errors[test] = outcome[test] - design[test] @ np.linalg.lstsq(design[~test], outcome[~test])[0]
    return errors
