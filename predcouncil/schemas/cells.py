"""A large map has millions of cells. They are held compactly, and worked on a few studies at a time."""

from collections.abc import Iterable, Iterator

import pandas as pd
from pandas.api.types import union_categoricals

STUDIES_AT_ONCE = 200


def compacted(parts: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """One or more frames with the same columns as one, in which each text and page is held once."""
    columns: dict[str, list[pd.Series]] = {}
    for part in parts:
        for name, column in part.items():
            # A copy, since a view would keep the whole part alive.
            small = column.astype("category") if column.dtype in ("str", "Int32") else column.copy()
            columns.setdefault(name, []).append(small)
    return pd.DataFrame({name: _joined(columns.pop(name)) for name in list(columns)}, copy=False)


def _joined(pieces: list[pd.Series]) -> pd.Series:
    if pieces[0].dtype == "category":
        return pd.Series(union_categoricals(pieces, sort_categories=True))
    return pd.concat(pieces, ignore_index=True)


def by_studies(cells: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """A few studies at a time, in the order of their ids, with plain columns. At least one part."""
    studies = cells["study"].astype("category").cat
    plain = {name: kind.categories.dtype for name, kind in cells.dtypes.items() if kind == "category"}
    for first in range(0, max(len(studies.categories), 1), STUDIES_AT_ONCE):
        yield cells[studies.codes.between(first, first + STUDIES_AT_ONCE - 1).to_numpy()].astype(plain)


CELL = ["study", "context", "factor"]
