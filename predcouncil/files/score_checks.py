"""A table of scores made elsewhere, checked against its glossary."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from predcouncil.errors import InputError
from predcouncil.files.evaluations import read_evaluations
from predcouncil.files.scores import CELL_KEY, ScoreFile, read_score_table
from predcouncil.schemas.array import Array
from predcouncil.schemas.cells import by_studies
from predcouncil.schemas.glossary import Glossary

# A spreadsheet keeps 15 digits, so a score that went through one still equals itself.
SAME_SCORE = 1e-9


def read_scores(path: Path, glossary: Glossary) -> tuple[ScoreFile, tuple[int, int, int, int]]:
    """The file, once it is known to be valid, and the counts of `ImportResult`."""
    read = read_evaluations if path.is_dir() or path.suffix.lower() == ".json" else read_score_table
    source = read(path, glossary)
    cells = source.cells
    if (wild := cells[cells["score"].abs() > 1]).size:
        raise InputError(f"{first_cell(source, wild)} is {wild['score'].iloc[0]:g}, outside [-1, 1].")
    _require_one_spelling(source)
    totals = np.zeros(5, int)
    for part, inside in cells_in_parts(source, glossary):
        scored, per_row = part["score"].notna(), part.groupby(["study", "model"])["score"].count()
        totals += [
            inside.sum(),
            len(per_row),
            per_row.eq(0).sum(),
            scored[inside].sum(),
            scored[~inside].sum(),
        ]
    in_scope, *counts = totals.tolist()
    if not in_scope:
        raise InputError(f"{path}: none of its cells is in scope in the glossary {glossary.name}.")
    return source, tuple(counts)


def cells_in_parts(source: ScoreFile, glossary: Glossary) -> Iterator[tuple[pd.DataFrame, Array]]:
    """Each cell once, a few studies at a time, and which of them are in scope."""
    asked = [(context, factor.number) for factor in glossary.factors for context in glossary.scope(factor)]
    for part in by_studies(source.cells):
        cells = _without_repeats(source, part)
        yield cells, pd.MultiIndex.from_frame(cells[["context", "factor"]]).isin(asked)


def first_cell(source: ScoreFile, cells: pd.DataFrame) -> str:
    """Where the first of these cells stands, and which cell it is."""
    study, model, context, factor = cells[CELL_KEY].iloc[0]
    return f"{source.place(cells.index[0])}: {context}-F{factor:02} of {study} by {model}"


def _require_one_spelling(source: ScoreFile) -> None:
    """A slip of the shift key would otherwise make two studies, or two members, of one."""
    for column in ("study", "model"):
        spellings: dict[str, str] = {}
        for row, name in source.cells[column].drop_duplicates().items():
            if (other := spellings.setdefault(name.casefold(), name)) != name:
                raise InputError(f"{source.place(row)}: the {column} {name!r} is also spelled {other!r}.")


def _without_repeats(source: ScoreFile, cells: pd.DataFrame) -> pd.DataFrame:
    cell = cells.groupby(CELL_KEY, sort=False).ngroup().to_numpy()
    firsts = np.unique(cell, return_index=True)[1]
    score, earlier = cells["score"].to_numpy(), firsts[cell]
    differs = ~np.isclose(score, score[earlier], rtol=0, atol=SAME_SCORE, equal_nan=True)
    if differs.any():
        clash = differs.argmax()
        here, there = ("blank" if np.isnan(x) else f"{x:g}" for x in score[[clash, earlier[clash]]])
        raise InputError(
            f"{first_cell(source, cells[differs])} is {here}, which conflicts with {there}"
            f" in {source.place(cells.index[earlier[clash]])}."
        )
    return cells.iloc[firsts]
