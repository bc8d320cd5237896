"""A table of a report, as data. The page sorts it, searches it and saves it as CSV."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from predcouncil.schemas.failure import Failure
from predcouncil.schemas.summary import Explained

# "fixed" shows three decimals, "signed" two and a sign, and "small" three significant digits.
Format = Literal["text", "count", "fixed", "signed", "small", "percent", "p"]

# A row's leading labels, and the record from which the rest is taken.
Row = tuple[Sequence[object], Explained]
# A column's heading, and the record's field with its format.
Fields = Mapping[str, tuple[str, Format]]


@dataclass(frozen=True)
class Table:
    """A template places it with {{ table(NAME) }}. `reasons` explain its empty cells."""

    title: str
    columns: Mapping[str, Format]
    rows: Sequence[Sequence[object]]
    note: str = ""
    reasons: Sequence[str] = ()


def record_table(
    title: str, labels: Sequence[str], fields: Fields, rows: Iterable[Row], note: str = ""
) -> Table:
    """Rows taken from records. A field may reach into a dictionary, as in "temperature.LO"."""
    cells, reasons = [], []
    for leading, record in rows:
        cells.append([*leading, *(_field(record, path) for path, _ in fields.values())])
        reasons += [record.reasons[path] for path, _ in fields.values() if path in record.reasons]
    columns: dict[str, Format] = dict.fromkeys(labels, "text")
    columns |= {heading: format_ for heading, (_, format_) in fields.items()}
    return Table(title, columns, cells, note, list(dict.fromkeys(reasons)))


def failure_table(title: str, failures: Iterable[Failure]) -> Table:
    return Table(title, {"Item": "text", "Cause": "text"}, [(each.item, each.cause) for each in failures])


def _field(record: Explained, path: str) -> object:
    name, _, key = path.partition(".")
    value = getattr(record, name, None)
    return value[key] if key and value else value
