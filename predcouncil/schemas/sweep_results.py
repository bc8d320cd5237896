"""What a brain sweep found."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from numpy.typing import NDArray

from predcouncil.schemas.failure import Failure
from predcouncil.schemas.space import Space
from predcouncil.schemas.sweep import Sweep

NAMES = ["analysis", "model", "layer", "distance"]
# The region that holds every target.
ALL = "all"


def map_name(
    analysis: str, model: str | None = None, layer: int | None = None, distance: int | None = None
) -> str:
    parts = {"model": model, "layer": layer, "distance": distance}
    return "_".join([analysis, *(f"{key}-{value}" for key, value in parts.items() if value is not None)])


@dataclass(frozen=True)
class BrainMap:
    name: str
    space: Space
    targets: NDArray[Any]
    values: NDArray[Any]
    # None for the group's.
    subject: str | None = None


@dataclass(frozen=True)
class Curve:
    """A score along layers or distances, with the rows of the group's table that lie on it."""

    kind: str
    model: str
    options: tuple[int, ...]
    names: tuple[tuple[Any, ...], ...]


@dataclass(frozen=True)
class SweepTables:
    # By subject, and then over subjects with tests.
    summary: pd.DataFrame
    group: pd.DataFrame
    # The best layer, distance and depth of each region.
    best: pd.DataFrame
    # Each subject's own tests, where there are too few for a test across them.
    permutations: pd.DataFrame
    curves: Sequence[Curve]


@dataclass(frozen=True)
class SweepMethods:
    """What was run on what, and what went wrong."""

    title: str
    version: str
    sweep: Sweep
    subjects: int
    scans: int
    stories: int
    delays: Sequence[int]
    gaps: Sequence[int]
    cautions: Sequence[str]
    remarks: Sequence[str]
    failures: Sequence[Failure]
