"""The quotes that a map's page shows. Each quote, and each passage around one, is sent once."""

from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote as url_part

import numpy as np
import pandas as pd

from predcouncil.analysis.literature.scores import Scores, locate
from predcouncil.report.frames import cells_of
from predcouncil.schemas.cells import by_studies
from predcouncil.schemas.literature import Literature

_FIELDS = ["quote", "section", "page", "figure"]


def cited_cells(cells: pd.DataFrame) -> pd.DataFrame:
    """The cells that cite evidence. The page needs only these and the array of scores."""
    return cells[cells[_FIELDS].notna().any(axis="columns")]


def study_evidence(literature: Literature, scores: Scores) -> list[dict[str, Any]]:
    """For each study: its `quotes`, the one that each cell `cites`, and each cell's `other` ones by role."""
    studies = [_Quotes(study, literature.passages) for study in scores.ids]
    for part in by_studies(cited_cells(literature.cells)):
        for (s, cell), row in zip(_places(scores, part), cells_of(part[["passage", *_FIELDS]]), strict=True):
            studies[s].cites[cell] = studies[s].index(*row)
    keys = pd.DataFrame(list(literature.other), columns=["study", "model", "context", "factor"])
    for (s, cell), found in zip(_places(scores, keys), literature.other.values(), strict=True):
        studies[s].other[cell] = [
            (each.role, studies[s].index(*(getattr(each.evidence, name) for name in ("passage", *_FIELDS))))
            for each in found
        ]
    return [
        {
            "quotes": each.quotes,
            "passages": each.passages,
            "cites": each.cites,
            "other": each.other,
            "figures": _cited_figures(literature, each),
        }
        for each in studies
    ]


class _Quotes:
    def __init__(self, study: str, texts: Mapping[tuple[str, int], str]) -> None:
        self.study, self._texts = study, texts
        self.quotes: list[dict[str, Any]] = []
        self.passages: dict[int, str] = {}
        self.cites: dict[int, int] = {}
        self.other: dict[int, list[tuple[str, int]]] = {}
        self._indices: dict[tuple[object, ...], int] = {}

    def index(self, passage: int | None, *fields: Any) -> int:
        text = self._texts.get((self.study, passage or 0), "")
        key = (passage if text else None, *fields)
        if key not in self._indices:
            self._indices[key] = len(self.quotes)
            entry = dict(zip(_FIELDS, fields, strict=True))
            # A paper that was read again since it was scored may no longer have the quote there.
            if passage and entry["quote"] and entry["quote"] in text:
                before, words, _ = text.partition(entry.pop("quote"))
                entry |= {"passage": passage, "span": (_js_length(before), _js_length(before + words))}
                self.passages[passage] = text
            self.quotes.append(entry)
        return self._indices[key]


def _js_length(text: str) -> int:
    """JavaScript counts a mathematical italic letter, or an emoji, as two."""
    return len(text.encode("utf-16-le")) // 2


def _places(scores: Scores, cells: pd.DataFrame) -> Iterator[tuple[int, int]]:
    """Each cell's study, and its place among that study's cells."""
    if len(cells):
        studies, *within = locate(scores, cells)
        flat = np.ravel_multi_index(within, scores.values.shape[1:])
        yield from zip(studies.tolist(), flat.tolist(), strict=True)


def _cited_figures(literature: Literature, found: _Quotes) -> list[object]:
    """Crops are linked, not embedded: they would make the page too large to send."""
    paper, cited = literature.papers.get(found.study), {one["figure"] for one in found.quotes}
    folder = f"papers/{url_part(found.study, safe='')}"
    return [
        {**figure.model_dump(), "image": figure.image and f"{folder}/{url_part(figure.image, safe='')}"}
        for figure in (paper.figures if paper else ())
        if figure.label in cited
    ]
