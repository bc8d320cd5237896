"""A map's report.html: the data that its scripts draw, and the text around the figures."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from predcouncil.analysis.arrays import Floats, defined
from predcouncil.analysis.literature.scores import Scores
from predcouncil.report.literature.evidence import study_evidence
from predcouncil.report.literature.tables import map_tables
from predcouncil.report.page import page_parts
from predcouncil.schemas.literature import Literature
from predcouncil.schemas.metrics import Metrics

_SCRIPTS = (
    "data",
    "quotes",
    "evidence",
    "views",
    "space",
    "points",
    "arrows",
    "charts",
    "distances",
    "lists",
)
# The page works these out for whichever studies it shows.
_NOT_SENT: dict[str, Any] = {
    "positions": True,
    "distances": {"lc_pairs", "lac_lit_pairs", "lac_agent_pairs", "to_reference"},
}
# A report is sent to other people, and a server's address may hold a key.
_ADDRESSES: dict[str, Any] = {"members": {"__all__": {"url"}}, "vision": {"url"}, "retriever": {"url"}}


def map_page(literature: Literature, scores: Scores, metrics: Metrics, version: str) -> Iterator[str]:
    """`scores` holds every study and member, so that the evidence of uncounted ones can be read too."""
    glossary, council = scores.glossary, literature.settings.council
    evidence = study_evidence(literature, scores)
    studies = (
        {
            **study.model_dump(),
            "position": _position(metrics, study.id),
            "means": _rounded(scores.means[s]),
            # One digit per (model, context, factor), and the scores of those that have one, in that order.
            "states": (scores.states[s] + ord("0")).tobytes().decode(),
            "scores": _rounded(scores.values[s][defined(scores.values[s])]),
            "reasoning": [literature.reasoning.get((study.id, model), "") for model in scores.models],
            **evidence[s],
        }
        for s, study in enumerate(scores.studies)
    )
    return page_parts(
        "map.html",
        title=glossary.title or glossary.name,
        version=version,
        tables=map_tables(literature, metrics),
        data={
            "glossary": glossary,
            "contexts": glossary.context_ids,
            "models": scores.models,
            "studies": studies,
            "metrics": metrics.model_dump(exclude=_NOT_SENT),
        },
        scripts=[f"map/{name}.js" for name in _SCRIPTS],
        styles=["map/map.css"],
        literature=literature,
        glossary=glossary,
        metrics=metrics,
        score_count=sum(metrics.members[name].scored for name in metrics.selection.members),
        council_settings=council and council.model_dump_json(indent=2, exclude=_ADDRESSES, exclude_none=True),
        heads={one.name: Path(one.head).name for one in (council.members if council else ()) if one.head},
        has_quotes=any(study["cites"] for study in evidence),
    )


def _rounded(values: Floats) -> Any:
    return np.ma.masked_invalid(values.round(4)).tolist()


def _position(metrics: Metrics, study: str) -> dict[str, object] | None:
    """Each field of a counted study's coordinates, as (context, hypothesis)."""
    if study not in metrics.positions:
        return None
    contexts = [context.values() for context in metrics.positions[study].values()]
    return {
        name: _rounded(np.array([[getattr(one, name) for one in row] for row in contexts], dtype=float))
        for name in ("value", "sem", "factors")
    }
