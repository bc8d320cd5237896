"""`review export` and `review import`: checking a council against an expert."""

import os
from pathlib import Path

import pandas as pd

from predcouncil.analysis.literature.expert import CELL, among, concord, paired, stratified_sample
from predcouncil.errors import InputError
from predcouncil.files.tables import numbers, read_table, write_table
from predcouncil.pipelines.shared.places import output_folder
from predcouncil.schemas.literature import Literature
from predcouncil.schemas.review import Disagreement, Review
from predcouncil.store.database import open_store
from predcouncil.store.literature import load_literature

_NOT_ADDRESSED = ("not addressed", "not_addressed", "na", "n/a", "null", "none")
_LISTED = 10
# An expert who writes one decimal agrees with anything that rounds to it.
_ROUNDING = 0.05


def export_review(out: str | Path, file: str | Path, *, cells: int = 60, seed: int = 0) -> int:
    """Write a sheet that shows no score and no quote of the council's. Returns how many cells it holds."""
    if os.path.lexists(path := output_folder(file)):
        raise InputError(f"{path} exists, and may hold an expert's work. Give another name.")
    with open_store(output_folder(out)) as store:
        literature = load_literature(store)
    glossary = literature.settings.glossary
    factors = pd.DataFrame(factor.model_dump() for factor in glossary.factors).set_index("number")
    sheet = stratified_sample(_judged(literature), cells, seed).join(
        factors[["name", "claim", "opposite"]], on="factor"
    )
    sheet.insert(1, "title", sheet["study"].map({study.id: study.title for study in literature.studies}))
    meanings = {context.id: f"{context.name}. {context.definition}".strip() for context in glossary.contexts}
    sheet = sheet.assign(
        context_means=sheet["context"].map(meanings),
        score="",
        how_to_score="1 for the claim to -1 for the opposite, 0 if neutral, or: not addressed",
    )
    write_table(sheet, path)
    return len(sheet)


def import_review(out: str | Path, file: str | Path) -> Review:
    """Compare a filled-in sheet with the council, and write review.json. Blank scores are skipped."""
    with open_store(output_folder(out), write=True) as store:
        literature = load_literature(store)
        cells = _judged(literature).set_index(CELL)
        expert = _read_sheet(Path(file).expanduser(), cells.index)
        cells = cells[cells.index.isin(expert.index)]
        members = {str(name): rows["score"] for name, rows in cells.groupby("model")}
        against_members = {name: paired(expert, scores) for name, scores in members.items()}
        against_council = paired(expert, cells.groupby(CELL)["score"].mean())
        review = Review(
            expert_council=concord(against_council),
            expert_members=concord(pd.concat(against_members.values())),
            council_council=concord(among(list(members.values()))),
            by_member={name: concord(pairs) for name, pairs in against_members.items()},
            disagreements=_disagreements(against_council, cells, literature),
        )
        store.files.write("review.json", review.model_dump_json(indent=1))
        return review


def _judged(literature: Literature) -> pd.DataFrame:
    """The cells behind the council's figures: none that failed, and none of a member left out."""
    skills = literature.exam.members if literature.exam else {}
    cells = literature.cells
    cells = cells[
        (cells["status"] != "failed") & ~cells["model"].isin([n for n in skills if not skills[n].passed])
    ]
    if cells.empty:
        raise InputError("The map has no cell to review from a member that passed the exam.")
    return cells


def _read_sheet(path: Path, known: pd.Index) -> pd.Series:
    sheet = read_table(path, [*CELL, "score"])
    sheet = sheet[sheet["score"] != ""]
    if sheet.empty:
        raise InputError(f"{path} has no score yet. Fill in `score`: -1 to 1, or `not addressed`.")
    sheet = sheet.assign(score=sheet["score"].mask(sheet["score"].str.lower().isin(_NOT_ADDRESSED), ""))
    cells = {
        (study.casefold(), context.casefold(), factor): (study, context, factor)
        for study, context, factor in known
    }
    scores: dict[tuple[str, str, int], float] = {}
    columns = sheet["study"], sheet["context"], numbers(sheet, "factor", path), numbers(sheet, "score", path)
    for row, study, context, factor, score in zip(sheet.index, *columns, strict=True):
        cell = cells.get((study.casefold(), context.casefold(), factor))
        if cell is None:
            raise InputError(
                f"{path}, row {row}: the map has no cell for {study}, {context}, factor {factor:g}."
            )
        if abs(score) > 1:
            raise InputError(f"{path}, row {row}, score: {score:g} is outside -1 to 1.")
        if cell in scores:
            raise InputError(f"{path}, row {row}: an earlier row scores this cell too.")
        scores[cell] = score
    return pd.Series(scores).rename_axis(CELL)


def _disagreements(
    pairs: pd.DataFrame, cells: pd.DataFrame, literature: Literature
) -> tuple[Disagreement, ...]:
    """The widest gaps. For this ranking alone, not addressed stands at 0."""
    claims = {factor.number: factor.claim for factor in literature.settings.glossary.factors}
    gaps = (pairs["first"].fillna(0) - pairs["second"].fillna(0)).abs()
    strongest = cells.sort_values("score", key=abs, ascending=False)[["quote", "page"]]
    rows = pairs.join(strongest[~strongest.index.duplicated()]).loc[
        gaps[gaps >= _ROUNDING].nlargest(_LISTED).index
    ]
    rows = rows.rename(columns={"first": "expert", "second": "council"}).reset_index().astype(object)
    return tuple(
        Disagreement(**row, claim=claims[row["factor"]])
        for row in rows.where(rows.notna(), None).to_dict("records")
    )
