"""A subject of a sweep: the runs that are fitted as one series."""

from dataclasses import dataclass

from predcouncil.analysis.folds import Fold
from predcouncil.files.brain.runs import ScanRun
from predcouncil.schemas.array import Array
from predcouncil.schemas.space import Space
from predcouncil.schemas.sweep import Modality


@dataclass(frozen=True, eq=False)
class Subject:
    name: str
    runs: tuple[ScanRun, ...]
    # Those that every run has.
    targets: Array
    gap: int
    folds: list[Fold]

    def has(self, modality: Modality) -> bool:
        return all(run.has(modality) for run in self.runs)

    @property
    def space(self) -> Space:
        return self.runs[0].scan.space

    @property
    def volumes(self) -> int:
        return sum(run.scan.volumes for run in self.runs)
