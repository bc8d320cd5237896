"""scores.csv and table.csv. They hold every study and member, counted or not."""

import pandas as pd

from predcouncil.analysis.literature.scores import ABSENT, Scores
from predcouncil.schemas.literature import Literature

_LONG_COLUMNS = [
    "study", "model", "context", "factor", "hypothesis", "status", "score", "section", "page", "quote",
    "general", "figure", "passage",
]  # fmt: skip


def long_table(literature: Literature) -> pd.DataFrame:
    """A row per cell, with what `import` needs to count the studies as this map does."""
    cells = literature.cells[_LONG_COLUMNS]
    order = {context: place for place, context in enumerate(literature.settings.glossary.context_ids)}
    cells = cells.sort_values(
        ["study", "model", "context", "factor"],
        key=lambda column: column.map(order) if column.name == "context" else column,
    )
    facts = pd.DataFrame(
        [(study.year, study.type, study.same_as) for study in literature.studies],
        index=[study.id for study in literature.studies],
        columns=["year", "type", "same_as"],
    )
    return cells.join(facts.astype({"year": "Int64"}), on="study")


def wide_table(scores: Scores) -> pd.DataFrame:
    """The paper's table: a row per study and member, a column per context and factor."""
    glossary = scores.glossary
    names = [f"{context}-{factor.code}" for context in glossary.context_ids for factor in glossary.factors]
    pairs = pd.MultiIndex.from_product([scores.ids, scores.models], names=["study_name", "agent_"])
    table = pd.DataFrame(scores.values.reshape(-1, len(names)), index=pairs, columns=names)
    return table[(scores.states != ABSENT).any(axis=(2, 3)).ravel()].reset_index()
