"""Looking up what an excerpt says, and how much it can weigh."""

import re

from predcouncil.schemas.answer import Evidence, Excerpt
from predcouncil.schemas.paper import Paper, Passage

_STATISTIC = re.compile(r"\b[pP]\s*[<>=≤≥]|\bCI\b|[Ss]ignifican|\d ?%|±|\bvs\b|\bversus\b")
_CITATION = re.compile(r"\s*(\((?=[^()]*[A-Z][a-z])[^()=<>]*\b(19|20)\d\d[a-z]?\)|\[\d+([,;–-]\s*\d+)*\])")
_RESULT_HEADING = re.compile(r"abstract|summary|result|finding|experiment\b|simulation", re.IGNORECASE)


def has_statistic(sentence: str) -> bool:
    return _STATISTIC.search(sentence) is not None


def passage_of(paper: Paper, excerpt: Excerpt) -> Passage:
    return paper.passages[excerpt.passage - 1]


def look_up(paper: Paper, excerpt: Excerpt) -> Evidence:
    passage = passage_of(paper, excerpt)
    return Evidence(
        passage=passage.id,
        section=passage.section,
        page=passage.page_at(excerpt.start),
        quote=passage.text[excerpt.start : excerpt.end],
        figure=passage.figure,
    )


def shown_text(paper: Paper, excerpt: Excerpt) -> str:
    """The sentence without its citations, and after a caption's, what the vision model saw in its figure."""
    found = look_up(paper, excerpt)
    text = _CITATION.sub("", found.quote)
    for figure in paper.figures:
        if figure.label == found.figure and figure.description:
            text += f" (Generated description: {figure.description})"
    return " ".join(text.split())


def reports_result(paper: Paper, excerpt: Excerpt) -> bool:
    """Whether the study reports this as its own finding. A review reports none."""
    passage = passage_of(paper, excerpt)
    return paper.type != "review" and (
        passage.kind != "text"
        or _RESULT_HEADING.search(passage.section) is not None
        or has_statistic(passage.text[excerpt.start : excerpt.end])
    )
