"""Arithmetic in which NaN means undefined: it is skipped, and never becomes 0."""

import math
import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Mask = NDArray[np.bool_]
Axes = int | tuple[int, ...] | None

# Differences in score below this are rounding.
NOISE = 1e-12


class UndefinedError(ValueError):
    """The data leave a metric undefined. The message gives the reason."""


def ratio(numerator: Any, denominator: Any) -> Floats:
    """The quotient, NaN where the denominator is 0."""
    return np.asarray(numerator / np.where(denominator == 0, np.nan, denominator))


def defined(values: Floats) -> Mask:
    return ~np.isnan(values)


def any_defined(values: Floats, axis: Axes) -> Mask:
    return np.asarray(defined(values).any(axis))


def filled(values: Floats) -> Floats:
    """Replace NaN with 0, for sums whose terms are counted separately."""
    return np.where(np.isnan(values), 0.0, values)


def mean(values: Floats, axis: Axes = None) -> Floats:
    # np.nanmean takes up to 1.4 times as long in the permutation tests, and warns of every empty slice.
    return ratio(filled(values).sum(axis), defined(values).sum(axis))


def deviation(values: Floats, axis: int = 0) -> Floats:
    """The sample standard deviation, which is NaN for fewer than two values."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        return np.asarray(np.nanstd(values, axis, dtype=float, ddof=1))


def standard_error(values: Floats, axis: int = 0) -> Floats:
    return ratio(deviation(values, axis), np.sqrt(defined(values).sum(axis)))


def pearson(x: Floats, y: Floats, axis: Axes = None) -> Floats:
    """Pearson's r over the entries that both have. It is NaN for fewer than three, or for a constant."""
    # SciPy's pearsonr takes over twice as long, and can skip NaN only one column at a time.
    both = defined(x) & defined(y)
    count = both.sum(axis, keepdims=True)
    x, y = (
        np.where(both, each - ratio(each.sum(axis, where=both, keepdims=True), count), 0) for each in (x, y)
    )
    x_norm, y_norm = (np.sqrt((each * each).sum(axis)) for each in (x, y))
    is_defined = (both.sum(axis) > 2) & (np.minimum(x_norm, y_norm) > NOISE)
    return ratio((x * y).sum(axis), x_norm * y_norm * is_defined).clip(-1, 1)


def number(value: Any) -> float | None:
    """A metric as records store it: a float, or None where it is undefined."""
    return None if math.isnan(value) else float(value)
