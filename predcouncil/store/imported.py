"""Scores made elsewhere: a row per (study, model), whose JSON holds a list per column."""

import json
from collections.abc import Iterable, Mapping
from typing import Any, get_args

import numpy as np
import pandas as pd

from predcouncil.schemas.answer import Status
from predcouncil.schemas.glossary import Glossary
from predcouncil.schemas.literature import CELL_COLUMNS, Standing
from predcouncil.store.database import Store

Reasoning = dict[tuple[str, str], str]

# The columns that a row leaves out when none of its cells has them.
_OPTIONAL = ("general", "passage", "section", "page", "quote", "figure")


def save_imported(
    store: Store, glossary: Glossary, cells: pd.DataFrame, reasoning: Mapping[tuple[str, str], str]
) -> None:
    """Replace the rows of the (study, model) pairs in `cells`."""
    plain = cells.assign(general=cells["general"].astype("boolean").where(cells["general"]))
    columns = {name: pd.Index(labels).get_indexer(cells[name]) for name, labels in _coded(glossary).items()}
    columns["factor"] = cells["factor"].to_numpy()
    given = {name: plain[name].notna().to_numpy() for name in ("score", *_OPTIONAL)}
    sparse = {name: plain[name].to_numpy(object, na_value=None) for name in given if given[name].any()}
    for pair, rows in cells.groupby(["study", "model"]).indices.items():
        content = {name: values[rows].tolist() for name, values in columns.items()}
        content |= {name: values[rows].tolist() for name, values in sparse.items() if given[name][rows].any()}
        content["reasoning"] = reasoning.get(pair, "")
        text = json.dumps(content, separators=(",", ":"))
        store.db.execute("REPLACE INTO imported VALUES (?, ?, ?)", (*pair, text))


def load_imported(store: Store, glossary: Glossary, studies: Iterable[str]) -> tuple[pd.DataFrame, Reasoning]:
    columns: dict[str, list[Any]] = {name: [] for name in CELL_COLUMNS if name != "hypothesis"}
    reasoning = {}
    query = "SELECT * FROM imported WHERE study IN (SELECT value FROM json_each(?)) ORDER BY 1, 2"
    for study, model, text in store.db.execute(query, (json.dumps(list(studies)),)):
        content = json.loads(text)
        size = len(content["factor"])
        content |= {"study": [study] * size, "model": [model] * size}
        for name, values in columns.items():
            values += content.get(name) or [None] * size
        if content["reasoning"]:
            reasoning[study, model] = content["reasoning"]
    arrays = {name: np.array(columns.pop(name), dtype=object) for name in list(columns)}
    for name, labels in _coded(glossary).items():
        arrays[name] = np.array(labels, dtype=object)[arrays[name].astype(int)]
    return typed_cells(pd.DataFrame(arrays, dtype=object, copy=False), glossary), reasoning


def load_standing(store: Store) -> Standing:
    return store.record("standing", Standing) or Standing()


def add_standing(store: Store, new: Standing) -> None:
    """A table that says nothing of a member changes nothing that an earlier one said."""
    held = load_standing(store)
    left_out = sorted({*held.left_out, *new.left_out})
    store.set_record("standing", Standing(left_out=left_out, same_model=held.same_model | new.same_model))


def typed_cells(cells: pd.DataFrame, glossary: Glossary) -> pd.DataFrame:
    """All of `CELL_COLUMNS` with their types. The hypothesis follows from the factor."""
    types = {"factor": "int32", "score": float, "general": "boolean", "passage": "Int32", "page": "Int32"}
    typed = cells.reindex(columns=CELL_COLUMNS).astype(dict.fromkeys(CELL_COLUMNS, str) | types)
    hypothesis = {factor.number: factor.hypothesis for factor in glossary.factors}
    return typed.assign(
        hypothesis=typed["factor"].map(hypothesis).astype(str),
        general=typed["general"].fillna(False).astype(bool),
    )


def _coded(glossary: Glossary) -> dict[str, tuple[str, ...]]:
    """The columns that are stored as places in a list of labels."""
    return {"context": glossary.context_ids, "status": get_args(Status)}
