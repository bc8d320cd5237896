"""The columns of a sweep's tables, with types that do not depend on what the sweep held."""

from pathlib import Path

import pandas as pd

from predcouncil.errors import InputError
from predcouncil.files.tables import numbers, read_table
from predcouncil.schemas.sweep_results import NAMES

COLUMNS = {
    "summary": ("subject", *NAMES, "region", "r"),
    "group": (*NAMES, "region", "subjects", "r", "sem", "p", "q", "significant", "chance"),
    "best": ("kind", "model", "region", "best", "r", "sem", "p", "q", "mean_argmax"),
    "permutations": ("subject", "model", "layer", "region", "r", "p", "q", "significant", "chance"),
}
_TEXT = ("subject", "analysis", "kind", "model", "region")
_WHOLE = {"layer": "Int64", "distance": "Int64", "best": "Int64", "subjects": "int64"}


def typed(table: pd.DataFrame, name: str) -> pd.DataFrame:
    """Left to itself, pandas makes objects of an empty column, and of text with gaps."""
    known = [column for column in COLUMNS[name] if column in table]
    return table.astype({each: "str" if each in _TEXT else _WHOLE.get(each, "float64") for each in known})


def read_sweep_table(path: Path) -> pd.DataFrame:
    """Names stay as they were written, so a subject "01" or a region "NA" is still text."""
    # Version 0.1.0 did not measure chance.
    cells = read_table(path, [column for column in COLUMNS[path.stem] if column != "chance"])
    columns = {
        name: column.where(column != "") if name in _TEXT else numbers(cells, name, path)
        for name, column in cells.items()
        if name in COLUMNS[path.stem]
    }
    table = pd.DataFrame(columns).reindex(columns=COLUMNS[path.stem]).reset_index(drop=True)
    try:
        return typed(table, path.stem)
    except (TypeError, ValueError) as error:
        raise InputError(f"{path} has a layer, distance or count that is not a whole number.") from error
