"""An expert's sheet. A row is known by what it asked, since a factor's number may come to mean another."""

import re
from collections.abc import Mapping
from pathlib import Path
from unicodedata import normalize

import pandas as pd

from predcouncil.errors import InputError
from predcouncil.files.tables import numbers, read_table
from predcouncil.schemas.cells import CELL
from predcouncil.schemas.failure import Failure
from predcouncil.schemas.glossary import Factor, Glossary
from predcouncil.schemas.literature import Literature

_NOT_ADDRESSED = ("not addressed", "not_addressed", "na", "n/a", "null", "none")
_ASKED = ("title", "name", "claim", "opposite", "context_means")
# Spreadsheets and mail change these without being asked.
_IMMATERIAL = re.compile(r"[\s.'\"‘’“”]")


class _ChangedError(Exception):
    """The map no longer asks what a row asked."""


def blank_sheet(sample: pd.DataFrame, literature: Literature) -> pd.DataFrame:
    glossary = literature.settings.glossary
    factors = pd.DataFrame(factor.model_dump() for factor in glossary.factors).set_index("number")
    sheet = sample.join(factors[["name", "claim", "opposite"]], on="factor")
    sheet.insert(1, "title", sheet["study"].map({study.id: study.title for study in literature.studies}))
    return sheet.assign(
        context_means=sheet["context"].map(_meanings(glossary)),
        score="",
        how_to_score="1 for the claim to -1 for the opposite, 0 if neutral, or: not addressed",
    )


def read_sheet(path: Path, literature: Literature, known: pd.Index) -> tuple[pd.Series, list[Failure]]:
    """The expert's scores by the map's present cells, and the rows about something that has since changed."""
    sheet = read_table(path, [*CELL, "score"], _ASKED)
    sheet = sheet[sheet["score"] != ""]
    if sheet.empty:
        raise InputError(f"{path} has no score yet. Fill in `score`: -1 to 1, or `not addressed`.")
    sheet = sheet.assign(score=sheet["score"].mask(sheet["score"].str.lower().isin(_NOT_ADDRESSED), ""))
    sheet = sheet.assign(**{name: numbers(sheet, name, path) for name in ("factor", "score")})
    cells = {
        (study.casefold(), context.casefold(), factor): (study, context, factor)
        for study, context, factor in known
    }
    glossary = literature.settings.glossary
    titles = {study.id.casefold(): study.title for study in literature.studies}
    scores: dict[tuple[str, str, int], float] = {}
    changed = []
    for row, given in sheet.to_dict("index").items():
        asked = {name: _plain(given[name]) for name in _ASKED if given.get(name)}
        study, where = given["study"], f"{path}, row {row}"
        if abs(given["score"]) > 1:
            raise InputError(f"{where}, score: {given['score']:g} is outside -1 to 1.")
        try:
            _require_title(study, asked, titles)
            context = _context(given["context"], asked, glossary)
            factor, sign = _factor(given["factor"], asked, glossary)
        except _ChangedError as error:
            changed.append(Failure(item=where, cause=f"{error}, so the row is left out"))
            continue
        if not (cell := cells.get((study.casefold(), context.casefold(), factor))):
            raise InputError(f"{where}: the map has no cell for {study}, {context}, factor {factor:g}.")
        if cell in scores:
            raise InputError(f"{where}: an earlier row scores this cell too.")
        scores[cell] = sign * given["score"]
    if not scores:
        raise InputError(f"No scored row asks what the map now does. {changed[0]}. Export a new sheet.")
    return pd.Series(scores).rename_axis(CELL), changed


def _plain(text: str) -> str:
    return _IMMATERIAL.sub("", normalize("NFKC", text).casefold())


def _meanings(glossary: Glossary) -> dict[str, str]:
    return {context.id: f"{context.name}. {context.definition}".strip() for context in glossary.contexts}


def _require_title(study: str, asked: Mapping[str, str], titles: Mapping[str, str]) -> None:
    if (title := titles.get(study.casefold())) and asked.get("title", _plain(title)) != _plain(title):
        raise _ChangedError(f"{study} is now the paper {title!r}")


def _context(id_: str, asked: Mapping[str, str], glossary: Glossary) -> str:
    if "context_means" not in asked:
        return id_
    same = [each for each, text in _meanings(glossary).items() if _plain(text) == asked["context_means"]]
    if len(same) == 1:
        return same[0]
    if id_.casefold() in map(str.casefold, same):
        return id_
    raise _ChangedError(f"no context is now defined as {id_} was")


def _factor(number: float, asked: Mapping[str, str], glossary: Glossary) -> tuple[float, int]:
    """The present number of the factor that was asked, and -1 if its poles have changed places."""
    wording = {name: asked[name] for name in ("claim", "opposite") if name in asked}
    if not (wording or "name" in asked):
        return number, 1

    def asks(factor: Factor, sign: int) -> bool:
        poles = dict(zip(("claim", "opposite"), (factor.claim, factor.opposite)[::sign], strict=True))
        return all(_plain(poles[name]) == text for name, text in wording.items())

    def is_named(factor: Factor) -> bool:
        return _plain(factor.name) == asked.get("name")

    # A factor's own negation may be another factor, so turned poles come second.
    for sign in (1, -1):
        same = [
            factor for factor in glossary.factors if (asks(factor, sign) if wording else is_named(factor))
        ]
        if len(same) > 1:
            same = [each for each in same if (is_named(each) if "name" in asked else each.number == number)]
        if same:
            return same[0].number, sign
    raise _ChangedError(f"no factor is now worded as factor {number:g} was")
