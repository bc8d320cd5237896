"""Tables as people and spreadsheets save them (CSV, TSV, xlsx), and ours."""

import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from predcouncil.errors import InputError
from predcouncil.files.atomic import replacing
from predcouncil.files.decoding import with_plain_spaces
from predcouncil.files.grids import HEADER_WITHIN, is_workbook, read_cells
from predcouncil.schemas.names import readable

_FILE_NAME = re.compile(r"\.[A-Za-z]\w{0,7}$")
_TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.IGNORECASE)
_NO_NUMBER = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—"})
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?")

# A spreadsheet runs text that starts with = + - or @, unless an apostrophe comes first. Text that already
# looks guarded gains one more, so that reading can always take one off.
_FORMULA = re.compile(r"(?='*\s*[=+\-@])")
_GUARD = re.compile(r"^'(?='*\s*[=+\-@])")


def column_name(header: str) -> str:
    """A header in lower case, with one underscore for each run of spaces, hyphens and underscores."""
    return re.sub(r"[\s_\-–]+", "_", header.casefold()).strip("_")


def read_table(path: Path, required: Sequence[str], optional: Iterable[str] = ()) -> pd.DataFrame:
    """The rows under the first header that has the `required` columns, as stripped strings.

    Headers are normalised by `column_name`. A required entry may give alternatives, as in "study|study_name":
    the column then takes the first name. Other columns are kept, but one that looks like a misspelling of an
    `optional` one is an error. The index is the row number that a spreadsheet shows.
    """
    wanted = [[column_name(name) for name in entry.split("|")] for entry in required]
    grid = _cells(path, wanted)
    found, top = _best_header(grid.head(HEADER_WITHIN).to_numpy().tolist(), wanted)
    header = [column_name(cell) for cell in grid.iloc[top]]
    if found < len(wanted):
        lacking = [names for names in wanted if not set(names) & set(header)]
        seen = ", ".join(filter(None, grid.iloc[top, :8]))[:200]
        listed = ", ".join(" or ".join(names) for names in lacking)
        hints = "".join(f". {slip}" for slip in _slips(header, [names[0] for names in lacking])[:1])
        raise InputError(f"{path} has no column {listed}. Row {grid.index[top]} holds: {seen}{hints}")
    for names in wanted:
        header[header.index(next(name for name in names if name in header))] = names[0]
    if slips := _slips(header, list(optional)):
        raise InputError(f"{path}, row {grid.index[top]}: {slips[0]} If not, give it a name less alike.")
    body = grid.iloc[top + 1 :]
    # Tables pasted one below another repeat their header.
    return _named(_without_total(body[body.ne(grid.iloc[top]).any(axis="columns")]), header, path)


def read_grid(path: Path) -> pd.DataFrame:
    """A table that may have no header, as stripped strings without its empty rows and columns."""
    grid = _without_total(_cells(path, []))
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


def write_table(
    frame: pd.DataFrame, path: Path, drafting: Callable[[Path], AbstractContextManager[Path]] = replacing
) -> None:
    """Write xlsx, TSV or CSV, by the suffix. Text stays text, whatever it starts with."""
    with drafting(path) as draft:
        if is_workbook(path):
            _write_workbook(frame, draft)
        else:
            write_csv([frame], draft, "\t" if path.suffix.lower() == ".tsv" else ",")


def write_csv(parts: Iterable[pd.DataFrame], path: Path, delimiter: str = ",") -> None:
    """One table from its parts, so that a large one is never held whole."""
    for number, part in enumerate(parts):
        guarded = part.rename(columns=_guard).apply(
            lambda column: column if pd.api.types.is_numeric_dtype(column) else _each_distinct(column, _guard)
        )
        guarded.to_csv(path, index=False, sep=delimiter, mode="a" if number else "w", header=not number)


def _cells(path: Path, wanted: list[list[str]]) -> pd.DataFrame:
    grid = read_cells(path, partial(_best_header, wanted=wanted))
    grid = grid.apply(lambda column: _each_distinct(column, _clean))
    grid = grid[grid.ne("").any(axis="columns")]
    if grid.empty:
        raise InputError(f"{path} is empty.")
    return grid


def _slips(header: Sequence[str], known: Sequence[str]) -> list[str]:
    """A question about each column whose name is nearly that of a known one that is absent."""
    unknown = [name for name in header if name not in known]
    return [
        f"Did you mean {name!r} for {typed!r}?"
        for name in known
        if name not in header
        for typed in difflib.get_close_matches(name, unknown, n=1, cutoff=0.8)
    ]


def _without_total(body: pd.DataFrame) -> pd.DataFrame:
    """A last row that says "Total" is no entry, if all else in it is its column's sum."""
    filled = {place: cell for row in body.tail(1).to_numpy() for place, cell in enumerate(row) if cell}
    sums = {place: cell for place, cell in filled.items() if not _TOTAL.fullmatch(cell)}

    def adds_up(place: int) -> bool:
        values = body.iloc[:, place].map(number_in).to_numpy(float)
        return bool(np.isclose(np.nansum(values[:-1]), values[-1], rtol=1e-3))

    return body.iloc[:-1] if len(sums) < len(filled) and all(map(adds_up, sums)) else body


def _each_distinct(column: pd.Series, change: Callable[[str], str]) -> pd.Series:
    """A column as changed text, "" where missing. A score table has millions of cells but few values."""
    codes, distinct = pd.factorize(column)
    changed = np.array([*(change(readable(value)) for value in distinct), ""], dtype=object)
    return pd.Series(changed[codes], index=column.index, dtype=str)


def _clean(text: str) -> str:
    text = text.strip()
    # An accent has two spellings that look alike. A file's name must keep the one that it has on disk.
    if not text.isascii() and not _FILE_NAME.search(text):
        text = unicodedata.normalize("NFC", with_plain_spaces(text)).strip()
    return _GUARD.sub("", text).strip()


def _guard(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def _best_header(rows: Iterable[Sequence[str]], wanted: list[list[str]]) -> tuple[int, int]:
    """How many of the wanted columns the likeliest header has, and which row it is."""
    headers = [{column_name(cell) for cell in row} for row in rows]
    counts = [sum(not header.isdisjoint(names) for names in wanted) for header in headers] or [0]
    return max(counts), counts.index(max(counts))


def _named(body: pd.DataFrame, header: list[str], path: Path) -> pd.DataFrame:
    named = [place for place, name in enumerate(header) if name]
    if repeated := [name for name, count in Counter(header).items() if name and count > 1]:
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
                sheet.cell(row, column, readable(text)).data_type = "s"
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
