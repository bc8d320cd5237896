"""Arithmetic in which NaN means undefined: it is skipped, and never becomes 0."""

import math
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
    return ratio(filled(values).sum(axis), defined(values).sum(axis))


def deviation(values: Floats, axis: int = 0) -> Floats:
    """The sample standard deviation."""
    squares = (values - np.expand_dims(mean(values, axis), axis)) ** 2
    return np.sqrt(ratio(filled(squares).sum(axis), np.maximum(defined(values).sum(axis) - 1, 0)))


def standard_error(values: Floats, axis: int = 0) -> Floats:
    return ratio(deviation(values, axis), np.sqrt(defined(values).sum(axis)))


def correlation(a: Floats, b: Floats) -> float:
    """Pearson's r over the entries that both have; NaN for fewer than three, or for a constant."""
    both = defined(a) & defined(b)
    if both.sum() < 3 or min(np.ptp(a[both]), np.ptp(b[both])) < NOISE:
        return math.nan
    return float(np.corrcoef(a[both], b[both])[0, 1])


def number(value: Any) -> float | None:
    """A metric as records store it: a float, or None where it is undefined."""
    return None if math.isnan(value) else float(value)
