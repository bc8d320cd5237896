"""Build scores.csv and table.csv. They hold every study and member, counted or not."""

from collections.abc import Iterator

import pandas as pd

from predcouncil.analysis.literature.scores import ABSENT, Scores
from predcouncil.schemas.cells import by_studies
from predcouncil.schemas.literature import Literature, Standing

_LONG_COLUMNS = [
    "study", "model", "context", "factor", "hypothesis", "status", "score", "section", "page", "quote",
    "general", "figure", "passage",
]  # fmt: skip


def long_table(literature: Literature) -> Iterator[pd.DataFrame]:
    """Yield scores.csv in chunks: a row for each cell, with the columns that `import` needs."""
    order = {context: place for place, context in enumerate(literature.settings.glossary.context_ids)}
    facts = pd.DataFrame(
        [(study.year, study.type, study.same_as) for study in literature.studies],
        index=[study.id for study in literature.studies],
        columns=["year", "type", "same_as"],
    ).astype({"year": "Int64"})
    for part in by_studies(literature.cells):
        cells = part[_LONG_COLUMNS].sort_values(
            ["study", "model", "context", "factor"],
            key=lambda column: column.map(order) if column.name == "context" else column,
        )
        yield _with_standing(cells.join(facts, on="study"), "model", literature.standing)


def wide_table(scores: Scores) -> pd.DataFrame:
    """The paper's table: a row per study and member, a column per context and factor."""
    glossary = scores.glossary
    names = [f"{context}-{factor.code}" for context in glossary.context_ids for factor in glossary.factors]
    pairs = pd.MultiIndex.from_product([scores.ids, scores.models], names=["study_name", "agent_"])
    table = pd.DataFrame(scores.values.reshape(-1, len(names)), index=pairs, columns=names)
    table = table[(scores.states != ABSENT).any(axis=(2, 3)).ravel()].reset_index()
    if versions := {study.id: study.same_as for study in scores.studies if study.same_as}:
        table = table.assign(same_as=table["study_name"].map(versions))
    return _with_standing(table, "agent_", scores.standing)


def _with_standing(table: pd.DataFrame, members: str, standing: Standing) -> pd.DataFrame:
    """Add columns that mark left-out and duplicate members, so that an import counts them the same way."""
    if standing.left_out:
        table = table.assign(left_out=table[members].isin(standing.left_out))
    if standing.same_model:
        table = table.assign(same_model=table[members].map(standing.same_model))
    return table
