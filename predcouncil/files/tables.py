"""Tables as people and spreadsheets save them (CSV, TSV, xlsx), and ours."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from pathlib import Path
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

import numpy as np
import pandas as pd

from predcouncil.errors import InputError
from predcouncil.files.atomic import replacing

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 50  # rows
_NO_NUMBER = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—"})
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?")

# A spreadsheet runs text that starts with = + - or @, unless an apostrophe comes first. Text that already
# looks guarded gains one more, so that reading can always take one off.
_FORMULA = re.compile(r"(?='*\s*[=+\-@])")
_GUARD = re.compile(r"^'(?='*\s*[=+\-@])")


def column_name(header: str) -> str:
    """A header in lower case, with one underscore for each run of spaces, hyphens and underscores."""
    return re.sub(r"[\s_\-–]+", "_", header.casefold()).strip("_")


def read_table(path: Path, required: Sequence[str]) -> pd.DataFrame:
    """The rows under the first header that has the `required` columns, as stripped strings.

    Headers are normalised by `column_name`. A required entry may give alternatives, as in "study|study_name":
    the column then takes the first name. The index is the row number that a spreadsheet shows.
    """
    wanted = [[column_name(name) for name in entry.split("|")] for entry in required]
    grid = _cells(path, wanted)
    found, top = _best_header(grid.head(_HEADER_WITHIN).to_numpy().tolist(), wanted)
    header = [column_name(cell) for cell in grid.iloc[top]]
    if found < len(wanted):
        lacking = [" or ".join(names) for names in wanted if not set(names) & set(header)]
        seen = ", ".join(filter(None, grid.iloc[top, :8]))[:200]
        raise InputError(f"{path} has no column {', '.join(lacking)}. Row {grid.index[top]} holds: {seen}")
    for names in wanted:
        header[header.index(next(name for name in names if name in header))] = names[0]
    body = grid.iloc[top + 1 :]
    # Tables pasted one below another repeat their header.
    return _named(body[body.ne(grid.iloc[top]).any(axis="columns")], header, path)


def read_grid(path: Path) -> pd.DataFrame:
    """A table that may have no header, as stripped strings without its empty rows and columns."""
    grid = _cells(path, [])
    return grid.loc[:, grid.ne("").any()]


def number_in(text: str) -> float | None:
    """NaN for a blank or "NA", None for other words. A comma is a decimal mark."""
    plain = text.strip().casefold().replace(",", ".").replace("−", "-")
    return float(plain) if _NUMBER.fullmatch(plain) else np.nan if plain in _NO_NUMBER else None


def numbers(table: pd.DataFrame, column: str, source: Path) -> pd.Series:
    """A column as floats, NaN where it is blank."""
    first = table[column].drop_duplicates()
    values = {text: number_in(text) for text in first}
    for row, text in first.items():
        if values[text] is None:
            raise InputError(f"{source}, row {row}, {column}: {text!r} is not a number.")
    return table[column].map(values).astype(float)


def write_table(frame: pd.DataFrame, path: Path) -> None:
    """Write xlsx, TSV or CSV, by the suffix. Text stays text, whatever it starts with."""
    with replacing(path) as partial:
        if _is_workbook(path):
            _write_workbook(frame, partial)
            return
        guarded = frame.rename(columns=_guard).apply(
            lambda column: column if pd.api.types.is_numeric_dtype(column) else _each_distinct(column, _guard)
        )
        guarded.to_csv(partial, index=False, sep="\t" if path.suffix.lower() == ".tsv" else ",")


def _cells(path: Path, wanted: list[list[str]]) -> pd.DataFrame:
    try:
        grid = _read_workbook(path, wanted) if _is_workbook(path) else _read_text(path, wanted)
    except UnicodeDecodeError as error:
        raise InputError(f'{path} is not UTF-8 text. Save it as "CSV UTF-8" or as .xlsx.') from error
    except (OSError, BadZipFile, KeyError, ParseError, csv.Error, ValueError) as error:
        raise InputError(f"{path} cannot be read as a table: {str(error).strip()}") from error
    grid = grid.set_axis(grid.index + 1).apply(lambda column: _each_distinct(column, _clean))
    grid = grid[grid.ne("").any(axis="columns")]
    if grid.empty:
        raise InputError(f"{path} is empty.")
    return grid


def _is_workbook(path: Path) -> bool:
    return path.suffix.lower() in (".xlsx", ".xlsm")


def _each_distinct(column: pd.Series, change: Callable[[str], str]) -> pd.Series:
    """A column as changed text, "" where missing. A score table has millions of cells but few values."""
    codes, distinct = pd.factorize(column)
    changed = np.array([*(change(str(value)) for value in distinct), ""], dtype=object)
    return pd.Series(changed[codes], index=column.index, dtype=str)


def _clean(text: str) -> str:
    return _GUARD.sub("", text.strip()).strip()


def _guard(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def _best_header(rows: Iterable[Sequence[str]], wanted: list[list[str]]) -> tuple[int, int]:
    """How many of the wanted columns the likeliest header has, and which row it is."""
    headers = [{column_name(cell) for cell in row} for row in rows]
    counts = [sum(not header.isdisjoint(names) for names in wanted) for header in headers] or [0]
    return max(counts), counts.index(max(counts))


def _read_text(path: Path, wanted: list[list[str]]) -> pd.DataFrame:
    def head(delimiter: str) -> list[list[str]]:
        with path.open(encoding="utf-8-sig", newline="") as file:
            return list(islice(csv.reader(file, delimiter=delimiter, skipinitialspace=True), _HEADER_WITHIN))

    def fit(delimiter: str) -> tuple[int, int]:
        found, top = _best_header(heads[delimiter], wanted)
        return found, len(heads[delimiter][top])

    heads = {delimiter: head(delimiter) for delimiter in _DELIMITERS}
    if not any(heads[","]):
        return pd.DataFrame()
    delimiter = max(heads, key=fit)
    return pd.read_csv(
        path,
        sep=delimiter,
        names=range(max(map(len, heads[delimiter]))),
        dtype=object,
        encoding="utf-8-sig",
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=True,
    )


def _read_workbook(path: Path, wanted: list[list[str]]) -> pd.DataFrame:
    """The first sheet that has the columns: a cover sheet may come before it."""
    content = io.BytesIO(path.read_bytes())
    sheets = pd.read_excel(content, None, header=None, dtype=str, na_filter=False, engine="openpyxl")
    return max(sheets.values(), key=lambda sheet: _best_header(sheet.head(_HEADER_WITHIN).values, wanted)[0])


def _named(body: pd.DataFrame, header: list[str], path: Path) -> pd.DataFrame:
    named = [place for place, name in enumerate(header) if name]
    if repeated := [name for name in filter(None, header) if header.count(name) > 1]:
        raise InputError(f"{path} has two columns named {repeated[0]!r}.")
    overflow = body.iloc[:, named[-1] + 1 :].ne("").any(axis="columns")
    if overflow.any():
        raise InputError(
            f"{path}, row {overflow.idxmax()}: it has more values than the header has names."
            " Put quotes around a value that holds the delimiter."
        )
    return body.iloc[:, named].set_axis([header[place] for place in named], axis="columns")


def _write_workbook(frame: pd.DataFrame, path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
    from openpyxl.styles import Alignment, Font

    book = Workbook()
    sheet = book.active
    for row, values in enumerate([frame.columns, *frame.itertuples(index=False)], start=1):
        for column, value in enumerate(values, start=1):
            if isinstance(value, str):
                text = ILLEGAL_CHARACTERS_RE.sub(" ", _guard(value) if value.startswith("'") else value)
                sheet.cell(row, column, text).data_type = "s"
            elif not pd.isna(value):
                sheet.cell(row, column, bool(value) if isinstance(value, np.bool_) else value)
    for cells in sheet.columns:
        longest = max(len(str(cell.value or "")) for cell in cells)
        sheet.column_dimensions[cells[0].column_letter].width = min(longest + 3, 70)
        cells[0].font = Font(bold=True)
        for cell in cells:
            cell.alignment = Alignment(wrap_text=True, vertical="top")
    sheet.freeze_panes = "A2"
    book.save(path)
