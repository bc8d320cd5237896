"""Words and volumes along time. Needs no torch."""

import math

import numpy as np

from predcouncil.schemas.array import Array

_RESPONSE_SECONDS = 9


def default_delays(tr: float) -> int:
    return math.ceil(round(_RESPONSE_SECONDS / tr, 6))


def volume_of(onsets: Array, tr: float, offset: float, volumes: int) -> Array:
    """The volume in which each word starts: -1 if it has no time, or lies outside the scan."""
    index = np.floor(np.round((onsets - offset) / tr, 6))
    return np.where((index >= 0) & (index < volumes), index, -1).astype(np.intp)


def sum_within_volumes(values: Array, volume: Array, volumes: int, ahead: int = 0) -> Array:
    """(word, feature) to (volume, feature). Each word brings the features of the word `ahead` of it."""
    source = np.arange(len(values)) + ahead
    counted = (volume >= 0) & (source >= 0) & (source < len(values))
    source, volume = source[counted], volume[counted]
    sums = np.zeros((volumes, values.shape[1]), np.float32)
    for index in np.unique(volume):
        sums[index] = values[source[volume == index]].sum(0)
    return sums


def forecast_window(values: Array, volume: Array, volumes: int, distance: int, width: int) -> Array:
    """X^(d): `width` successive words side by side, the last of them `distance` words ahead."""
    steps = range(distance - width + 1, distance + 1)
    return np.hstack([sum_within_volumes(values, volume, volumes, ahead) for ahead in steps])
