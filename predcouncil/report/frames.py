"""Helpers that select rows of DataFrames and turn them into a report's tables."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from predcouncil.report.tables import Format, Table

# Each column's heading and format.
Headings = Mapping[str, tuple[str, Format]]


def rows_of(table: pd.DataFrame, **wanted: object) -> pd.DataFrame:
    """The rows with these values. None asks for an empty cell."""
    for column, value in wanted.items():
        table = table[table[column].isna() if value is None else table[column].eq(value).fillna(False)]
    return table


def cells_of(frame: pd.DataFrame) -> list[list[Any]]:
    """Its rows, with None for what is missing."""
    rows: list[list[Any]] = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    return rows


def frame_table(title: str, frame: pd.DataFrame, note: str, headings: Headings) -> Table:
    """Make a table from a DataFrame, without its empty columns."""
    frame = frame.dropna(axis="columns", how="all")
    return Table(title, dict(headings[column] for column in frame), cells_of(frame), note)
