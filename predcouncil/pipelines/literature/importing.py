"""Take scores made elsewhere into a map, then analyse and report."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from predcouncil.analysis.arrays import Mask
from predcouncil.analysis.literature.metrics import check_sampling
from predcouncil.errors import InputError
from predcouncil.files.evaluations import read_evaluations
from predcouncil.files.scores import CELL_KEY, ScoreFile, read_score_table
from predcouncil.ontology import DEFAULT_GLOSSARY, load_glossary
from predcouncil.pipelines.literature.reporting import LONG_TABLE, WIDE_TABLE, publish
from predcouncil.pipelines.shared.places import output_folder
from predcouncil.results.literature import ImportResult
from predcouncil.schemas.cells import by_studies
from predcouncil.schemas.glossary import Glossary
from predcouncil.schemas.literature import MapSettings
from predcouncil.store.database import Store, open_store
from predcouncil.store.imported import add_standing, load_imported, save_imported, typed_cells
from predcouncil.store.studies import load_studies, save_study

# A spreadsheet keeps 15 digits, so a score that went through one still equals itself.
_SAME_SCORE = 1e-9


def import_scores(
    table: str | Path,
    out: str | Path,
    *,
    ontology: str | Path = DEFAULT_GLOSSARY,
    permutations: int | None = None,
    seed: int = 0,
) -> ImportResult:
    """Add a table's scores, or a folder of JSON evaluations, to the imported map in `out`."""
    check_sampling(permutations, seed)
    glossary = load_glossary(ontology)
    source, counts = _read(path := Path(table).expanduser(), glossary)
    with open_store(output_folder(out), create=True) as store:
        places = {name: store.folder / name for name in (LONG_TABLE, WIDE_TABLE)}
        store.files.refuse_others(name for name, at in places.items() if at.exists() and at.samefile(path))
        _save(store, glossary, source)
        del source
        return ImportResult(*counts, metrics=publish(store, permutations=permutations, seed=seed))


def _read(path: Path, glossary: Glossary) -> tuple[ScoreFile, tuple[int, int, int, int]]:
    """The file, once it is known to be valid, and the counts of `ImportResult`."""
    read = read_evaluations if path.is_dir() or path.suffix.lower() == ".json" else read_score_table
    source = read(path, glossary)
    cells = source.cells
    if (wild := cells[cells["score"].abs() > 1]).size:
        raise InputError(f"{_name(source, wild)} is {wild['score'].iloc[0]:g}, outside [-1, 1].")
    _require_one_spelling(source)
    totals = np.zeros(5, int)
    for part, inside in _parts(source, glossary):
        scored, per_row = part["score"].notna(), part.groupby(["study", "model"])["score"].count()
        totals += [
            inside.sum(),
            len(per_row),
            per_row.eq(0).sum(),
            scored[inside].sum(),
            scored[~inside].sum(),
        ]
    in_scope, *counts = totals.tolist()
    if not in_scope:
        raise InputError(f"{path}: none of its cells is in scope in the glossary {glossary.name}.")
    return source, tuple(counts)


def _parts(source: ScoreFile, glossary: Glossary) -> Iterator[tuple[pd.DataFrame, Mask]]:
    """Each cell once, a few studies at a time, and which of them are in scope."""
    asked = [(context, factor.number) for factor in glossary.factors for context in glossary.scope(factor)]
    for part in by_studies(source.cells):
        cells = _without_repeats(source, part)
        yield cells, pd.MultiIndex.from_frame(cells[["context", "factor"]]).isin(asked)


def _with_status(cells: pd.DataFrame) -> pd.DataFrame:
    statuses = np.array(["not_addressed", "failed", "scored"], dtype=object)
    return cells.assign(status=statuses[np.where(cells["score"].notna(), 2, cells.get("failed", 0))])


def _name(source: ScoreFile, cells: pd.DataFrame) -> str:
    """Where the first of these cells stands, and which cell it is."""
    study, model, context, factor = cells[CELL_KEY].iloc[0]
    return f"{source.place(cells.index[0])}: {context}-F{factor:02} of {study} by {model}"


def _require_one_spelling(source: ScoreFile) -> None:
    """A slip of the shift key would otherwise make two studies, or two members, of one."""
    for column in ("study", "model"):
        spellings: dict[str, str] = {}
        for row, name in source.cells[column].drop_duplicates().items():
            if (other := spellings.setdefault(name.casefold(), name)) != name:
                raise InputError(f"{source.place(row)}: the {column} {name!r} is also spelled {other!r}.")


def _without_repeats(source: ScoreFile, cells: pd.DataFrame) -> pd.DataFrame:
    cell = cells.groupby(CELL_KEY, sort=False).ngroup().to_numpy()
    firsts = np.unique(cell, return_index=True)[1]
    score, earlier = cells["score"].to_numpy(), firsts[cell]
    differs = ~np.isclose(score, score[earlier], rtol=0, atol=_SAME_SCORE, equal_nan=True)
    if differs.any():
        clash = differs.argmax()
        here, there = ("blank" if np.isnan(x) else f"{x:g}" for x in score[[clash, earlier[clash]]])
        raise InputError(
            f"{_name(source, cells[differs])} is {here}, which conflicts with {there}"
            f" in {source.place(cells.index[earlier[clash]])}."
        )
    return cells.iloc[firsts]


def _save(store: Store, glossary: Glossary, source: ScoreFile) -> None:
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
        for part, inside in _parts(source, glossary):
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
    differs = np.abs(source.cells["score"].to_numpy() - before) > _SAME_SCORE
    if differs.any():
        raise InputError(
            f"{_name(source, source.cells[differs])} conflicts with the {before[differs][0]:g} that {folder}"
            " already holds. Remove that study first, or import into another folder."
        )
    both = pd.concat([held, source.cells], ignore_index=True)
    worth = 2 * both["score"].notna() + both["quote"].notna()
    return both.loc[(-worth).sort_values(kind="stable").index].drop_duplicates(CELL_KEY).sort_index()
