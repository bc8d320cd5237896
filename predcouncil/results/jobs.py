"""What the other jobs return."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from predcouncil.results.sweep_tables import COLUMNS, typed
from predcouncil.schemas.cerebellum import CircuitResults
from predcouncil.schemas.display import Displayed
from predcouncil.schemas.failure import Failure
from predcouncil.schemas.imlepp import Prediction
from predcouncil.schemas.reported import JobResult


@dataclass(frozen=True, repr=False)
class SweepResult(JobResult):
    """The tables are those of the same names in `folder`."""

    summary: pd.DataFrame
    group: pd.DataFrame
    best: pd.DataFrame
    permutations: pd.DataFrame
    findings: tuple[str, ...]
    cautions: tuple[str, ...]
    failures: tuple[Failure, ...]

    def __post_init__(self) -> None:
        # So that they have the same types as when `load_sweep` reads them back.
        for name in COLUMNS:
            object.__setattr__(self, name, typed(getattr(self, name), name))


@dataclass(frozen=True, repr=False)
class SpeechResult(JobResult):
    """Each of `tables` is also the CSV file of its name in `folder`."""

    tables: Mapping[str, pd.DataFrame]
    findings: tuple[str, ...]
    cautions: tuple[str, ...]
    failures: tuple[Failure, ...]


@dataclass(frozen=True, repr=False)
class TrainingResult(JobResult):
    """`curves` is curves.csv. `model` is None if the run failed before its last step."""

    model: Path | None
    curves: pd.DataFrame
    findings: tuple[str, ...]
    cautions: tuple[str, ...]
    failures: tuple[Failure, ...]


@dataclass(frozen=True, repr=False)
class CerebellumResult(JobResult):
    results: CircuitResults
    findings: tuple[str, ...]

    @property
    def failures(self) -> tuple[Failure, ...]:
        return tuple(self.results.failures)


@dataclass(frozen=True, repr=False)
class WordPrediction(Displayed):
    circuit: Path
    heard: tuple[str, ...]
    unknown: tuple[str, ...]
    # Each candidate and its probability. A module gives a word and no probability.
    candidates: tuple[tuple[str, float | None], ...]


@dataclass(frozen=True, repr=False)
class ExperimentResult(JobResult):
    """`results` is the content of results.json. It is empty if failures left nothing to report."""

    predictions: tuple[Prediction, ...]
    results: dict[str, Any]
    failures: tuple[Failure, ...]
