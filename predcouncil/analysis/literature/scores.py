"""The score array S(s, m, c, f) and its means (Nejat et al. 2026, definitions 1.1 to 1.5)."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from predcouncil.analysis.arrays import Floats, Ints, Mask, any_defined, defined, filled, mean, ratio
from predcouncil.schemas.glossary import Glossary
from predcouncil.schemas.literature import Literature, Standing, Study

# What a cell holds. ABSENT is out of scope or still to be done; GENERAL is a score about no context.
ABSENT, NOT_ADDRESSED, FAILED, SPECIFIC, GENERAL = range(5)
_CELLS_AT_ONCE = 200_000


@dataclass(frozen=True)
class Scores:
    glossary: Glossary
    studies: tuple[Study, ...]
    models: tuple[str, ...]
    values: Floats  # (study, model, context, factor); NaN where there is no score
    states: NDArray[np.int8]  # the same shape
    standing: Standing = field(default_factory=Standing)

    @property
    def ids(self) -> list[str]:
        return [study.id for study in self.studies]

    @cached_property
    def means(self) -> Floats:
        """(study, model, context, hypothesis)"""
        return hypothesis_means(self.values, membership(self.glossary))

    @cached_property
    def positions(self) -> Floats:
        """(study, context, hypothesis)"""
        return council_means(self.means)

    @property
    def scored(self) -> Mask:
        """The studies with some score."""
        return any_defined(self.means, (1, 2, 3))

    @property
    def voting(self) -> Mask:
        """The members that gave some score."""
        return any_defined(self.means, (0, 2, 3))

    @property
    def tells_contexts_apart(self) -> Mask:
        """The studies with some evidence about a context."""
        return np.asarray((self.states == SPECIFIC).any(axis=(1, 2, 3)))

    def only(self, studies: Collection[str] | None = None, models: Collection[str] | None = None) -> Self:
        wanted = set(self.ids if studies is None else studies)
        rows = [row for row, study in enumerate(self.studies) if study.id in wanted]
        columns = [column for column, model in enumerate(self.models) if models is None or model in models]
        if (len(rows), len(columns)) == self.values.shape[:2]:
            return self
        return replace(
            self,
            studies=tuple(self.studies[row] for row in rows),
            models=tuple(self.models[column] for column in columns),
            values=self.values[rows][:, columns],
            states=self.states[rows][:, columns],
        )


def score_array(literature: Literature) -> Scores:
    """Build the score array, sorted by study and member so that nothing depends on the order of arrival."""
    glossary, council, cells = literature.settings.glossary, literature.settings.council, literature.cells
    studies = tuple(sorted(literature.studies, key=lambda study: study.id))
    members = [member.name for member in council.members] if council else []
    models = tuple(sorted({*members, *cells["model"].unique()}))
    shape = (len(studies), len(models), len(glossary.context_ids), len(glossary.factors))
    scores = Scores(
        glossary, studies, models, np.full(shape, np.nan), np.zeros(shape, np.int8), literature.standing
    )
    for start in range(0, len(cells), _CELLS_AT_ONCE):
        where = locate(scores, part := cells.iloc[start : start + _CELLS_AT_ONCE])
        scores.values[where] = part["score"]
        scores.states[where] = np.select(
            [part["status"].isin(["failed"]), part["score"].isna(), part["general"]],
            [FAILED, NOT_ADDRESSED, GENERAL],
            SPECIFIC,
        )
    return scores


def locate(scores: Scores, cells: pd.DataFrame) -> tuple[Ints, ...]:
    """Where in the array each cell lies."""
    axes = {
        "study": scores.ids,
        "model": scores.models,
        "context": scores.glossary.context_ids,
        "factor": [factor.number for factor in scores.glossary.factors],
    }
    where = tuple(pd.Index(labels).get_indexer(cells[name]) for name, labels in axes.items())
    if any((places < 0).any() for places in where):
        raise ValueError("a cell names a study, context or factor that the map does not have")
    return where


def membership(glossary: Glossary) -> Floats:
    """Definition 1.3, as a (factor, hypothesis) matrix of ones and zeros."""
    ids = glossary.hypothesis_ids
    return np.array([[factor.hypothesis == id_ for id_ in ids] for factor in glossary.factors], float)


def in_scope(glossary: Glossary) -> Mask:
    """(context, factor): where a factor is asked."""
    scopes = [glossary.scope(factor) for factor in glossary.factors]
    return np.array([[context in scope for scope in scopes] for context in glossary.context_ids])


def hypothesis_means(values: Floats, sets: Floats) -> Floats:
    """Definition 1.4: the mean of each hypothesis's scored factors. The last axis of `values` is summed."""
    flat = values.reshape(-1, len(sets))
    return ratio(filled(flat) @ sets, defined(flat) @ sets).reshape(*values.shape[:-1], sets.shape[1])


def council_means(means: Floats) -> Floats:
    """Definition 1.5: the mean over the members that gave a value."""
    return mean(means, axis=1)
