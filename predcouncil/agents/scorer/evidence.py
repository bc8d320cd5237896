"""Quote from passages, and classify the kind of evidence that a passage gives."""

import re

from predcouncil.agents.sentences import sentence_spans
from predcouncil.schemas.answer import Evidence, Span
from predcouncil.schemas.paper import Paper, Passage

ABSTRACT = "abstract|summary"
_STATISTIC = re.compile(r"\b[pP]\s*[<>=≤≥]|\bCI\b|[Ss]ignifican|\d ?%|±|\bvs\b|\bversus\b")
_RESULT_HEADING = re.compile(r"abstract|summary|result|finding|experiment\b|simulation", re.IGNORECASE)


def in_section(passage: Passage, headings: str) -> bool:
    """Whether its top-level heading matches this pattern."""
    return re.search(headings, passage.section.partition(" > ")[0], re.IGNORECASE) is not None


def quotable_spans(passage: Passage) -> list[Span]:
    """The spans of a passage's sentences, or of a table's rows."""
    rows = [row.span() for row in re.finditer(".+", passage.text)]
    return (rows if passage.kind == "table" else sentence_spans(passage.text)) or [(0, len(passage.text))]


def quote_passage(passage: Passage, span: Span | None = None) -> Evidence:
    """Quote a passage.

    A figure's passage holds only its caption, so a generated description is never quoted.
    """
    start, end = span or (0, len(passage.text))
    return Evidence(
        passage=passage.id,
        section=passage.section,
        page=passage.page_at(start),
        quote=passage.text[start:end],
        figure=passage.figure,
    )


def reports_result(paper: Paper, passage: Passage) -> bool:
    """Whether a passage gives data, and not an argument alone. A review has none of its own."""
    return paper.type != "review" and (
        passage.kind != "text"
        or _RESULT_HEADING.search(passage.section) is not None
        or _STATISTIC.search(passage.text) is not None
    )
