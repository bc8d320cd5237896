"""Split paragraphs into numbered passages at sentence boundaries."""

import math
import re
from collections.abc import Iterable, Iterator

from predcouncil.agents.reader.document import Paragraph, Part
from predcouncil.agents.reader.sections import in_sections
from predcouncil.agents.sentences import sentence_spans
from predcouncil.schemas.paper import Passage

MAX_WORDS = 120


def to_passages(parts: Iterable[Part]) -> tuple[Passage, ...]:
    worded = ((name, p) for name, p in in_sections(parts) if any(map(str.isalpha, p.text)))
    cuts = ((name, paragraph, span) for name, paragraph in worded for span in _cut(paragraph))
    return tuple(_passage(number, *cut) for number, cut in enumerate(cuts, 1))


def _cut(paragraph: Paragraph) -> Iterator[tuple[int, int]]:
    """Group sentences, or a table's rows, into spans of about equal length, so that the last is not tiny."""
    text = paragraph.text
    is_table = paragraph.kind == "table"
    units = [row.span() for row in re.finditer(r".+", text)] if is_table else sentence_spans(text)
    sizes = [text.count(" ", start, end) + 1 for start, end in units]
    remaining, first, words = sum(sizes), 0, 0
    for index, size in enumerate(sizes):
        share = remaining / math.ceil(remaining / MAX_WORDS)
        if words and (words + size > MAX_WORDS or words + size / 2 > share):
            yield units[first][0], units[index - 1][1]
            remaining, first, words = remaining - words, index, 0
        words += size
    if units:
        yield units[first][0], units[-1][1]


def _passage(number: int, section: str, paragraph: Paragraph, span: tuple[int, int]) -> Passage:
    start, end = span
    breaks = paragraph.page_breaks
    return Passage(
        id=number,
        section=section,
        page=next((page for offset, page in reversed(breaks) if offset <= start), paragraph.page),
        text=paragraph.text[start:end],
        kind=paragraph.kind,
        figure=paragraph.figure,
        page_breaks=tuple((offset - start, page) for offset, page in breaks if start < offset < end),
    )
