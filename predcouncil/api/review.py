"""`review export` and `review import`: checking a council against an expert."""

import os
from pathlib import Path

import pandas as pd

from predcouncil.actors.output import output_folder
from predcouncil.analysis.literature.expert import all_rater_pairs, paired, rater_agreement, stratified_sample
from predcouncil.analysis.literature.metrics import check_sampling
from predcouncil.analysis.literature.repeats import repeats
from predcouncil.analysis.literature.scores import score_array
from predcouncil.errors import InputError
from predcouncil.files.review_sheet import blank_sheet, read_sheet
from predcouncil.files.tables import write_table
from predcouncil.schemas.cells import CELL
from predcouncil.schemas.literature import Literature
from predcouncil.schemas.review import Disagreement, Review
from predcouncil.store.database import open_store
from predcouncil.store.grading import graded_literature

_LISTED = 10
# An expert who writes one decimal agrees with anything that rounds to it.
_ROUNDING = 0.05


def export_review(out: str | Path, file: str | Path, *, cells: int = 60, seed: int = 0) -> int:
    """Write a sample of a map's cells for an expert to score, without the council's scores or quotes.

    Parameters
    ----------
    out
        The map's folder.
    file
        The sheet to write, as CSV or xlsx. It must not exist.
    cells
        How many cells to sample.
    seed
        Seeds all random draws.

    Returns
    -------
    int
        How many cells the sheet holds.

    Examples
    --------
    >>> export_review("out", "sheet.xlsx", cells=40)
    """
    if cells < 1:
        raise InputError(f"cells must be 1 or more, not {cells}.")
    check_sampling(None, seed)
    if os.path.lexists(path := output_folder(file)):
        raise InputError(f"{path} exists, and may hold an expert's work. Give another name.")
    with open_store(output_folder(out)) as store:
        literature = graded_literature(store)
    sheet = blank_sheet(stratified_sample(_judged(literature), cells, seed), literature)
    write_table(sheet, path)
    return len(sheet)


def import_review(out: str | Path, file: str | Path) -> Review:
    """Compare an expert's scores with the council's, and write review.json.

    Parameters
    ----------
    out
        The map's folder.
    file
        A sheet from `export_review`, filled in. Rows with a blank score are skipped.

    Returns
    -------
    Review
        The content of review.json. Its `.failures` are the rows that were left out.

    Examples
    --------
    >>> import_review("out", "sheet.xlsx").expert_council.kappa
    """
    with open_store(output_folder(out), write=True) as store:
        literature = graded_literature(store)
        cells = _judged(literature).set_index(CELL)
        expert, changed = read_sheet(Path(file).expanduser(), literature, cells.index)
        cells = cells[cells.index.isin(expert.index)]
        members = {str(name): rows["score"] for name, rows in cells.groupby("model")}
        against_members = {name: paired(expert, scores) for name, scores in members.items()}
        against_council = paired(expert, cells.groupby(CELL)["score"].mean())
        review = Review(
            expert_council=rater_agreement(against_council),
            expert_members=rater_agreement(pd.concat(against_members.values())),
            council_council=rater_agreement(all_rater_pairs(list(members.values()))),
            by_member={name: rater_agreement(pairs) for name, pairs in against_members.items()},
            disagreements=_disagreements(against_council, cells, literature),
            failures=changed,
        )
        store.files.write("review.json", review.model_dump_json(indent=1))
        return review


def _judged(literature: Literature) -> pd.DataFrame:
    """The cells that count: none that failed, none of a member left out, and each model's once."""
    scores, cells = score_array(literature), literature.cells
    passed = scores.only(models=set(scores.models) - set(literature.standing.left_out))
    cells = cells[(cells["status"] != "failed") & cells["model"].isin(passed.models)]
    if cells.empty:
        raise InputError("The map has no cell to review from a member that passed the exam.")
    cells = cells.astype(dict.fromkeys(["study", "model", "context", "hypothesis"], str))
    cells = cells.assign(model=cells["model"].replace(repeats(passed)))
    mean = cells.groupby([*CELL, "model"])["score"].transform("mean")
    return cells.assign(score=mean).sort_values("quote").drop_duplicates([*CELL, "model"]).sort_index()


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
