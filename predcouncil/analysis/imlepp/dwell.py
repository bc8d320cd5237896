"""Statistics of the dominance durations (dwell times) of a bistable percept, for a model or a person."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats

FEWEST_DWELLS = 10


class DwellStatistics(NamedTuple):
    """Statistics of a dwell-time distribution.

    For independent exponential dwells the first two are 1, and the others are 0.
    """

    gamma_shape: float
    coefficient_of_variation: float
    # The log-likelihood of the best gamma less that of the best exponential, in nats for each dwell.
    gamma_advantage: float
    serial_correlation: float


def dwells(lean: NDArray[Any], threshold: float = 0.5) -> pd.DataFrame:
    """`block, state, duration` from a trace (time, block) that is near 1 in one state and −1 in the other.

    A state is held until the trace passes the other's threshold, so that a dither on the barrier is no
    switch. Each block's first and last dwell are cut short, and left out.
    """
    block, time = np.nonzero(np.abs(lean.T) > threshold)
    state = np.sign(lean[time, block]).astype(int)
    switches = np.flatnonzero((np.diff(state) != 0) & (np.diff(block) == 0)) + 1
    block, time, state = block[switches], time[switches], state[switches]
    table = pd.DataFrame({"block": block[:-1], "state": state[:-1], "duration": np.diff(time)})
    return table[np.diff(block) == 0].reset_index(drop=True)


def switch_rate(lean: NDArray[Any], threshold: float = 0.5) -> NDArray[np.float64]:
    """Each block's switches in a unit of time. Unlike a mean dwell, a short block does not bias it."""
    held = pd.DataFrame(np.where(np.abs(lean) > threshold, np.sign(lean), np.nan)).ffill()
    return np.asarray(held.diff().abs().eq(2).sum() / (len(lean) - 1))


def kramers_slope(temperatures: NDArray[Any], rates: NDArray[Any]) -> float:
    """ΔE, if rate ∝ exp(−ΔE / T). NaN if there was no switch at some temperature."""
    return float(-np.polyfit(1 / temperatures, np.log(rates), 1)[0]) if rates.all() else np.nan


def relative(table: pd.DataFrame) -> pd.Series:
    """Durations over their state's mean: unequal states would otherwise pass for a negative correlation."""
    return table["duration"] / table.groupby("state")["duration"].transform("mean")


def dwell_statistics(table: pd.DataFrame) -> DwellStatistics:
    """The statistics of one observer's dwells, in temporal order. NaN if they are too few, or all equal."""
    durations = relative(table)
    if len(table) < FEWEST_DWELLS or durations.std() < 1e-6:
        return DwellStatistics(np.nan, np.nan, np.nan, np.nan)
    shape, _, scale = stats.gamma.fit(durations, floc=0)
    advantage = stats.gamma.logpdf(durations, shape, scale=scale) - stats.expon.logpdf(durations)
    following = durations.groupby(table["block"]).shift(-1)
    return DwellStatistics(shape, durations.std(), advantage.mean(), durations.corr(following, min_periods=3))
