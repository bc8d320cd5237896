"""Subjects who share a space, whose scores can be set side by side target by target."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial, reduce

import numpy as np
from scipy import sparse

from predcouncil.analysis.arrays import defined, filled, ratio
from predcouncil.analysis.brain.ceiling import RunResponses, SubjectResponses, noise_ceilings
from predcouncil.pipelines.brain.intake import Intake, Subject
from predcouncil.pipelines.brain.shelf import ScanShelf
from predcouncil.schemas.array import Array
from predcouncil.schemas.record import digest
from predcouncil.schemas.space import Space
from predcouncil.schemas.sweep_results import ALL

_CEILING_VALUES = 2**22


@dataclass(frozen=True, eq=False)
class SubjectGroup:
    space: Space
    subjects: Sequence[Subject]
    # Those that any subject has.
    targets: Array
    # Each region's places in `targets`.
    regions: dict[str, Array]

    def spread(self, subject: Subject, values: Array | None) -> Array:
        """A subject's (..., target) over the panel's targets, with NaN where it has none."""
        wide = np.full((*(() if values is None else values.shape[:-1]), len(self.targets)), np.nan)
        if values is not None:
            wide[..., np.searchsorted(self.targets, subject.targets)] = values
        return wide

    def region_means(self, values: Array, names: Sequence[str], places: Array | None = None) -> Array:
        """From (..., target) to (..., region). `places` are the targets given, if those are not all."""
        members = self._members if places is None else self._members[places]
        means = ratio(filled(values) @ members, defined(values) @ members)
        columns = {name: column for column, name in enumerate(self.regions)}
        return means[..., [columns.get(name, -1) for name in names]]

    @cached_property
    def _members(self) -> sparse.csr_array:
        """(target, region), with an empty last column for the regions that only other panels have."""
        rows = np.concatenate(list(self.regions.values()))
        columns = np.repeat(np.arange(len(self.regions)), [len(each) for each in self.regions.values()])
        shape = len(self.targets), len(self.regions) + 1
        return sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape)


def panels_of(intake: Intake) -> list[SubjectGroup]:
    """The largest first."""
    spaces = defaultdict(list)
    for subject in intake.subjects:
        spaces[subject.space].append(subject)
    panels = []
    for space, subjects in spaces.items():
        targets = reduce(np.union1d, [subject.targets for subject in subjects])
        regions = {ALL: np.arange(len(targets))}
        for name, members in intake.regions[space].items():
            if len(places := np.flatnonzero(np.isin(targets, members))):
                regions[f"{name} (region)" if name == ALL else name] = places
        panels.append(SubjectGroup(space, subjects, targets, regions))
    return sorted(panels, key=lambda panel: -len(panel.subjects))


def ceilings_of(panel: SubjectGroup, shelf: ScanShelf) -> Array:
    """(subject, target), found once for these listeners."""
    if len(panel.subjects) == 1:
        return np.full((1, len(panel.targets)), np.nan)
    heard = [
        [(run.key, run.stimulus, run.tr, run.story_times[0]) for run in subject.runs]
        for subject in panel.subjects
    ]
    key = digest("ceiling", heard, [[fold.test.tolist() for fold in each.folds] for each in panel.subjects])
    if not shelf.stored(key):
        listeners = [_listener(subject, shelf) for subject in panel.subjects]
        stories = {run.stimulus: run.scan.volumes for each in panel.subjects for run in each.runs}
        step = max(1, _CEILING_VALUES // sum(stories.values()))
        parts = np.split(panel.targets, range(step, len(panel.targets), step))
        r = np.hstack([noise_ceilings(listeners, targets).astype(np.float32) for targets in parts])
        shelf.store.save(key, shelf.keep({"r": r}))
    return np.asarray(shelf.load(key, "r"), float)


def _listener(subject: Subject, shelf: ScanShelf) -> SubjectResponses:
    runs = [
        RunResponses(run.stimulus, run.story_times, partial(shelf.responses, run.scan))
        for run in subject.runs
    ]
    return SubjectResponses(runs, [fold.test for fold in subject.folds])
