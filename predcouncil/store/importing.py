"""Adding scores made elsewhere to a map. None that it holds is overwritten."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from predcouncil.errors import InputError
from predcouncil.files.score_checks import SAME_SCORE, cells_in_parts, first_cell
from predcouncil.files.scores import CELL_KEY, ScoreFile
from predcouncil.ontology import load_glossary
from predcouncil.schemas.glossary import Glossary
from predcouncil.schemas.literature import MapSettings
from predcouncil.store.database import Store
from predcouncil.store.imported import add_standing, load_imported, save_imported, typed_cells
from predcouncil.store.studies import load_studies, save_study


def _with_status(cells: pd.DataFrame) -> pd.DataFrame:
    statuses = np.array(["not_addressed", "failed", "scored"], dtype=object)
    return cells.assign(status=statuses[np.where(cells["score"].notna(), 2, cells.get("failed", 0))])


def import_cells(store: Store, glossary: Glossary, source: ScoreFile) -> None:
    settings = store.record("settings", MapSettings)
    if (settings and settings.council) or store.tallies():
        raise InputError(f"{store.folder} holds papers for a council's map. Import into another folder.")
    # A release may reword the shipped glossary, and the user then has no earlier wording to give.
    if settings and _layout(settings.glossary) == _layout(glossary) and glossary == load_glossary():
        glossary = settings.glossary
    if settings and settings.glossary != glossary:
        raise InputError(
            f"{store.folder} was imported with another glossary, or another edit of {settings.glossary.name}."
            " Give that one, or import into another folder."
        )
    studies = load_studies(store)
    with store.transaction():
        store.set_record("settings", MapSettings(glossary=glossary, figures=False))
        add_standing(store, source.standing)
        for study in source.studies:
            known = studies.get(study.id, study)
            save_study(store, known.model_copy(update=study.model_dump(exclude_defaults=True)))
        for part, inside in cells_in_parts(source, glossary):
            new = replace(source, cells=typed_cells(_with_status(part[inside]), glossary))
            held, reasoning = load_imported(store, glossary, part["study"].unique())
            cells = _merged(held, new, store.folder)
            save_imported(store, glossary, cells, reasoning | dict(source.reasoning))


def _layout(glossary: Glossary) -> object:
    factors = [(one.number, one.name, one.hypothesis, glossary.scope(one)) for one in glossary.factors]
    return glossary.name, factors


def _merged(held: pd.DataFrame, source: ScoreFile, folder: Path) -> pd.DataFrame:
    """The map's cells with the new ones. A score fills a blank and may gain a quote; none is overwritten."""
    if held.empty:
        return source.cells
    before = source.cells[CELL_KEY].merge(held[[*CELL_KEY, "score"]], how="left")["score"].to_numpy()
    differs = np.abs(source.cells["score"].to_numpy() - before) > SAME_SCORE
    if differs.any():
        raise InputError(
            f"{first_cell(source, source.cells[differs])} conflicts with the {before[differs][0]:g} that"
            f" {folder} already holds. Remove that study first, or import into another folder."
        )
    both = pd.concat([held, source.cells], ignore_index=True)
    worth = 2 * both["score"].notna() + both["quote"].notna()
    return both.loc[(-worth).sort_values(kind="stable").index].drop_duplicates(CELL_KEY).sort_index()
