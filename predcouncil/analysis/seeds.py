"""Summarise a simulation's metric over seeds."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from predcouncil.analysis.arrays import defined, mean, standard_error


class Spread(NamedTuple):
    """A metric's mean and quartiles.

    `low` and `high` bound Student's 95% interval, and are NaN for one seed.
    """

    mean: float
    low: float
    high: float
    median: float
    lower_quartile: float
    upper_quartile: float
    seeds: int

    def describe(self, form: str = ".3f") -> str:
        interval = f" (95% interval {self.low:{form}} to {self.high:{form}})" if self.seeds > 1 else ""
        return f"{self.mean:{form}}{interval}" if self.seeds else "undefined"


def over_seeds(values: ArrayLike) -> Spread:
    """Summarise one value for each seed. NaN and None mean undefined, and are skipped."""
    known = np.asarray(values, dtype=float).ravel()
    known = known[defined(known)]
    centre = float(mean(known))
    reach = float(stdtrit(len(known) - 1, 0.975) * standard_error(known))
    lower, median, upper = np.quantile(known if len(known) else [np.nan], [0.25, 0.5, 0.75]).tolist()
    return Spread(centre, centre - reach, centre + reach, median, lower, upper, len(known))
