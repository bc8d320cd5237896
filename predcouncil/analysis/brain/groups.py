"""Subjects who share a space, whose scores can be set side by side target by target."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
from scipy import sparse

from predcouncil.analysis.arrays import defined, filled, ratio
from predcouncil.analysis.brain.subjects import Subject
from predcouncil.files.brain.atlases import Regions
from predcouncil.schemas.array import Array
from predcouncil.schemas.space import Space
from predcouncil.schemas.sweep_results import ALL


@dataclass(frozen=True, eq=False)
class SubjectGroup:
    space: Space
    subjects: Sequence[Subject]
    # Those that any subject has.
    targets: Array
    # Each region's places in `targets`.
    regions: dict[str, Array]

    def spread(self, subject: Subject, values: Array | None) -> Array:
        """A subject's (..., target) over the group's targets, with NaN where it has none."""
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
        """(target, region), with an empty last column for the regions that only other groups have."""
        rows = np.concatenate(list(self.regions.values()))
        columns = np.repeat(np.arange(len(self.regions)), [len(each) for each in self.regions.values()])
        shape = len(self.targets), len(self.regions) + 1
        return sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape)


def groups_of(every: Sequence[Subject], atlases: Mapping[Space, Regions]) -> list[SubjectGroup]:
    """The largest first."""
    spaces = defaultdict(list)
    for subject in every:
        spaces[subject.space].append(subject)
    groups = []
    for space, subjects in spaces.items():
        targets = reduce(np.union1d, [subject.targets for subject in subjects])
        regions = {ALL: np.arange(len(targets))}
        for name, members in atlases[space].items():
            if len(places := np.flatnonzero(np.isin(targets, members))):
                regions[f"{name} (region)" if name == ALL else name] = places
        groups.append(SubjectGroup(space, subjects, targets, regions))
    return sorted(groups, key=lambda group: -len(group.subjects))
