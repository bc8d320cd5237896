"""A whole map, loaded for analysis."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence

import pandas as pd
from more_itertools import chunked

from predcouncil.schemas.answer import Answer, Cell, OtherEvidence
from predcouncil.schemas.calibration import Calibration
from predcouncil.schemas.cells import STUDIES_AT_ONCE, compacted
from predcouncil.schemas.glossary import Glossary
from predcouncil.schemas.literature import CELL_COLUMNS, Literature
from predcouncil.store.database import Store
from predcouncil.store.imported import Reasoning, load_imported, load_standing, typed_cells
from predcouncil.store.studies import (
    SCORE,
    WHOLE_PAPER,
    load_failures,
    load_outlines,
    load_settings,
    load_studies,
)

_Row = tuple[object, ...]
_Other = dict[tuple[str, str, str, int], tuple[OtherEvidence, ...]]


def load_literature(store: Store) -> Literature:
    settings, studies = load_settings(store), load_studies(store)
    reasoning: Reasoning = {}
    other: _Other = {}

    def load(ids: Sequence[str]) -> pd.DataFrame:
        if settings.council:
            part, logs, found = _council_cells(store, settings.glossary, ids)
            other.update(found)
        else:
            part, logs = load_imported(store, settings.glossary, ids)
        reasoning.update(logs)
        return part

    cells = compacted(map(load, list(chunked(studies, STUDIES_AT_ONCE)) or [[]]))
    return Literature(
        settings=settings,
        studies=tuple(studies.values()),
        cells=cells,
        papers=load_outlines(store),
        other=other,
        passages=_cited_passages(store, cells, other) if settings.council else {},
        reasoning=reasoning,
        failures=load_failures(store),
        pending=sum(tally.pending for tally in store.tallies()),
        exam=store.record("exam", Calibration),
        standing=load_standing(store),
    )


def _council_cells(
    store: Store, glossary: Glossary, studies: Sequence[str]
) -> tuple[pd.DataFrame, Reasoning, _Other]:
    rows: list[_Row] = []
    other: _Other = {}
    reasoning = {}
    tasks = store.db.execute(
        """SELECT subject, model, part, json_remove(value, '$.prompts')
           FROM slots LEFT JOIN results USING (key) LEFT JOIN failures USING (key)
           WHERE subject IN (SELECT study.value FROM json_each(?) AS study)
             AND role = ? AND (value IS NOT NULL OR cause IS NOT NULL)""",
        (json.dumps(studies), SCORE),
    )
    for study, model, part, value in tasks:
        answer = Answer.model_validate_json(value) if value else Answer(cells=tuple(_owed(glossary, part)))
        if answer.reasoning:
            reasoning[study, model] = answer.reasoning
        for cell in answer.cells:
            status = "failed" if not value else "not_addressed" if cell.score is None else "scored"
            where = (study, model, cell.context, cell.factor)
            rows.append((*where, status, cell.score, cell.general, *_evidence(cell)))
            if cell.other:
                other[where] = cell.other
    columns = [name for name in CELL_COLUMNS if name != "hypothesis"]
    return typed_cells(pd.DataFrame(rows, columns=columns), glossary), reasoning, other


def _cited_passages(store: Store, cells: pd.DataFrame, other: _Other) -> dict[tuple[str, int], str]:
    """Only these are loaded, since all of a large map's text would not fit in memory."""
    cited: dict[str, set[int]] = defaultdict(set)
    for study, passage in cells[["study", "passage"]].dropna().drop_duplicates().itertuples(index=False):
        cited[study].add(int(passage))
    for (study, *_), found in other.items():
        cited[study].update(each.evidence.passage for each in found)
    query = """SELECT json_extract(passage.value, '$.id') AS number, json_extract(passage.value, '$.text')
               FROM studies, json_each(paper, '$.passages') AS passage
               WHERE studies.id = ? AND number IN (SELECT value FROM json_each(?))"""
    return {
        (study, number): text
        for study, numbers in cited.items()
        for number, text in store.db.execute(query, (study, json.dumps(list(numbers))))
    }


def _owed(glossary: Glossary, part: str) -> Iterator[Cell]:
    """The cells that a failed task would have filled."""
    for factor in glossary.factors:
        if part in (factor.code, WHOLE_PAPER):
            yield from (Cell(context=context, factor=factor.number) for context in glossary.scope(factor))


def _evidence(cell: Cell) -> _Row:
    if found := cell.evidence:
        return found.passage, found.section, found.page, found.quote, found.figure
    return (None,) * 5
