"""Tables that may have no header, or whose header must keep its spelling."""

import csv
from pathlib import Path
from zipfile import BadZipFile

import pandas as pd

from predcouncil.errors import InputError
from predcouncil.files import tables


def read_grid(path: Path) -> pd.DataFrame:
    """The cells as stripped strings, without empty rows and columns. The index is the row number."""
    try:
        grid = (tables._read_workbook if tables._is_workbook(path) else tables._read_text)(path, [])
    except (OSError, BadZipFile, KeyError, csv.Error, ValueError) as error:
        raise InputError(f"{path} cannot be read as a table: {str(error).strip()}") from error
    grid = grid.set_axis(grid.index + 1).fillna("").map(str.strip)
    grid = grid.loc[grid.ne("").any(axis="columns"), grid.ne("").any()]
    if grid.empty:
        raise InputError(f"{path} is empty.")
    return grid
