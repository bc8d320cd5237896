"""Score tables made elsewhere: the paper's wide table, or one row per cell as in scores.csv."""

import difflib
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd

from predcouncil.errors import InputError
from predcouncil.files.tables import column_name, numbers, read_table
from predcouncil.schemas.glossary import Glossary
from predcouncil.schemas.literature import Standing, Study

T = TypeVar("T")

CELL_KEY = ["study", "model", "context", "factor"]
_NAMES = ("study|study_name", "model|agent|member")
_WIDE_COLUMN = re.compile(r"(?:(.+)_)?f_?(\d+)")
_STATUSES = {"": "", "scored": "scored", "not_addressed": "not_addressed", "failed": "failed"}
_FLAGS = dict.fromkeys(["true", "yes", "1"], True) | dict.fromkeys(["false", "no", "0", ""], False)


@dataclass(frozen=True)
class ScoreFile:
    """Cells as a file gives them, unchecked against scopes, range and each other.

    The index of `cells` says where each came from, and `place` turns that into words.
    """

    cells: pd.DataFrame
    studies: tuple[Study, ...]
    place: Callable[[int], str]
    reasoning: Mapping[tuple[str, str], str] = field(default_factory=dict)
    standing: Standing = field(default_factory=Standing)


def read_score_table(path: Path, glossary: Glossary) -> ScoreFile:
    table = read_table(path, _NAMES)
    if table.empty:
        raise InputError(f"{path} has a header but no rows.")
    for name in ("study", "model"):
        if (blank := table[name].eq("")).any():
            raise InputError(f"{path}, row {blank.idxmax()}: the {name} has no name.")
    read_cells = _long_cells if "factor" in table else _wide_cells
    return ScoreFile(
        read_cells(table, path, glossary),
        _studies(table, path),
        lambda row: f"{path}, row {row}",
        standing=_standing(table, path),
    )


def factor_names(glossary: Glossary) -> dict[str, int]:
    """The ways of naming each factor, as `column_name` spells them."""
    return {
        column_name(name): factor.number
        for factor in glossary.factors
        for name in (
            factor.name,
            factor.code,
            *(form.format(factor.number) for form in ("{}", "{}.0", "F{}")),
        )
    }


def context_names(glossary: Glossary) -> dict[str, str]:
    names = {column_name(context.name): context.id for context in glossary.contexts}
    names |= {column_name(id_): id_ for id_ in glossary.context_ids}
    return names | ({"": glossary.context_ids[0]} if len(glossary.context_ids) == 1 else {})


def study_type(text: str) -> str | None:
    return text.casefold().strip(". ") or None


def look_up(text: str, known: Mapping[str, T], what: str, where: str) -> T:
    if (name := column_name(text)) in known and not text.startswith("-"):
        return known[name]
    close = difflib.get_close_matches(name, known, n=1, cutoff=0.8) if len(known) > 8 else list(known)
    hint = f" Expected {' or '.join(filter(None, close))}." if close else ""
    raise InputError(f"{where}: unknown {what} {text!r}.{hint}")


def _translated(table: pd.DataFrame, column: str, known: Mapping[str, T], path: Path) -> pd.Series:
    texts = table.get(column, pd.Series("", index=table.index))
    first = texts.drop_duplicates()
    return texts.map(
        {text: look_up(text, known, column, f"{path}, row {row}") for row, text in first.items()}
    )


def _wide_cells(table: pd.DataFrame, path: Path, glossary: Glossary) -> pd.DataFrame:
    """Only the factor columns are read. The paper's `-avg` columns put 0 where nothing was scored."""
    contexts, factors, columns = context_names(glossary), factor_names(glossary), {}
    for column in table:
        if match := _WIDE_COLUMN.fullmatch(column):
            used = table[column].ne("")
            where = f"{path}, {f'row {used.idxmax()}, ' if used.any() else ''}column {column.upper()}"
            columns[column] = (
                look_up(match[1] or "", contexts, "context", where),
                look_up(f"F{match[2]}", factors, "factor", where),
            )
    if not columns:
        example = f"{glossary.context_ids[0]}-{glossary.factors[0].code}"
        raise InputError(
            f"{path} has no scores: it needs a column per factor, such as {example},"
            " or the columns context, factor and score."
        )
    places = pd.DataFrame(columns.values(), columns=["context", "factor"])
    context, scores = places["context"].astype("category").array, np.empty((len(table), len(places)))
    for place, column in enumerate(columns):
        scores[:, place] = numbers(table, column, path)
    cells = {
        **{name: table[name].astype("category").array.repeat(len(places)) for name in ("study", "model")},
        "context": pd.Categorical.from_codes(np.tile(context.codes, len(table)), dtype=context.dtype),
        "factor": np.tile(places["factor"].to_numpy(np.int32), len(table)),
        "score": scores.ravel(),
    }
    return pd.DataFrame(cells, index=table.index.astype("int32").repeat(len(places)), copy=False)


def _long_cells(table: pd.DataFrame, path: Path, glossary: Glossary) -> pd.DataFrame:
    for needed in ["score"] if len(glossary.context_ids) == 1 else ["score", "context"]:
        if needed not in table:
            raise InputError(f"{path} has a column factor but no column {needed}.")
    score, status = numbers(table, "score", path), _translated(table, "status", _STATUSES, path)
    if (at_odds := status.ne("") & (status.eq("scored") != score.notna())).any():
        row = at_odds.idxmax()
        raise InputError(
            f"{path}, row {row}: the status is {status[row]} but the score is {table.at[row, 'score']!r}."
        )
    return table[["study", "model"]].assign(
        context=_translated(table, "context", context_names(glossary), path),
        factor=_translated(table, "factor", factor_names(glossary), path),
        score=score,
        failed=status.eq("failed"),
        general=_translated(table, "general", _FLAGS, path),
        **{name: _whole_numbers(table, name, path) for name in ("page", "passage") if name in table},
        **{name: table[name].replace("", None) for name in ("section", "quote", "figure") if name in table},
    )


def _whole_numbers(table: pd.DataFrame, column: str, path: Path) -> pd.Series:
    values = numbers(table, column, path)
    if (broken := (values % 1 > 0) | (values.abs() > 1e9)).any():
        row = broken.idxmax()
        raise InputError(f"{path}, row {row}, {column}: {table.at[row, column]!r} is not a whole number.")
    return values.astype("Int64")


def _standing(table: pd.DataFrame, path: Path) -> Standing:
    given = table.filter(["model", "left_out", "same_model"]).drop_duplicates()
    left_out = given["model"][_translated(given, "left_out", _FLAGS, path)]
    repeats = zip(given["model"], given.get("same_model", ()), strict=False)
    return Standing(
        left_out=sorted(set(left_out)), same_model={name: first for name, first in repeats if first}
    )


def _studies(table: pd.DataFrame, path: Path) -> tuple[Study, ...]:
    """Each study with the first year, type and so on that its rows give."""
    given = table.filter(["study", "title", "year", "type", "doi", "same_as"]).drop_duplicates()
    facts = given.replace("", None)
    if "year" in given:
        facts["year"] = _whole_numbers(given, "year", path)
    if "type" in given:
        facts["type"] = given["type"].map(study_type)
    return tuple(
        Study(id=id_, **{name: value for name, value in row.items() if not pd.isna(value)})
        for id_, row in facts.groupby("study").first().iterrows()
    )
