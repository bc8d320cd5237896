"""The targets that stand for a large scan in tests by region, since each shift costs a whole fit."""

from collections.abc import Sequence

import numpy as np

from predcouncil.analysis.brain.subjects import Subject
from predcouncil.files.brain.atlases import Regions
from predcouncil.schemas.array import Array
from predcouncil.schemas.space import Space

_SHARE = 0.05
_FEWEST, _FEWEST_OF_A_REGION = 500, 10


def sample_of(space: Space, regions: Regions, subjects: Sequence[Subject]) -> Array:
    """Whether each target of the space is in the sample."""
    lots, scanned = np.random.default_rng(0).random(space.size), np.zeros(space.size, bool)
    for subject in subjects:
        if subject.space == space:
            scanned[subject.targets] = True
    sampled = lots < _SHARE
    parts = [(np.asarray(members), _FEWEST_OF_A_REGION) for members in regions.values()]
    for members, fewest in [(np.arange(space.size), _FEWEST), *parts]:
        own = members[scanned[members]]
        sampled[own[np.argsort(lots[own])[:fewest]]] = True
    return sampled
