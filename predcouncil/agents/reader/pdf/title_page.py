"""Finds the title and the byline, and where the text begins."""

import re
from collections.abc import Sequence

from predcouncil.agents.reader.front_matter import first_author, is_prose
from predcouncil.agents.reader.pdf.blocks import BodyStyle, TextBlock, ends_sentence
from predcouncil.agents.reader.pdf.headings import could_be_heading, heading_style, split_lead
from predcouncil.agents.reader.sections import NUMBERING, is_boilerplate, is_standard

GENRE = re.compile(
    r"(?:(?:original|research|review|brief|short|regular|mini|open|access"
    r"|hypothesis and theory|article|report"
    r"|paper|communication|letter|perspective|opinion|commentary|editorial|essay|study|protocol)s?\W*)+",
    re.I,
)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def find_title(
    blocks: Sequence[TextBlock], body: BodyStyle, stated: str, running: Sequence[str]
) -> TextBlock | None:
    """The block that the metadata names, if it is printed, or else the most prominent."""
    if len(blocks) < 2:
        return None
    start = blocks[0].page
    front = [block for block in blocks if block.page <= start + 1 and len(block.text) < 400 and block.words]
    named = [b for b in front if len(b.words) > 2 and _letters(b.text) == _letters(stated)]
    citations = [*running, *(block.text for block in front)]
    candidates = [
        block
        for block in front
        if block.page == start
        and (
            block.size > 1.1 * body.size
            or (block is blocks[0] and not ends_sentence(block.text) and len(block.lines) < 3)
        )
        and not (is_standard(block.text) or GENRE.fullmatch(block.text) or _is_journal(block.text, citations))
    ]
    # A masthead is large but short.
    return max(named or candidates, key=lambda b: b.size * min(len(b.words), 4) ** 0.5, default=None)


def _is_journal(name: str, citations: Sequence[str]) -> bool:
    """Whether this is a journal's name, which recurs with a volume and year."""
    cited = re.compile(rf"{re.escape(name)}\W{{1,3}}(?:vol\w*\W+)?\d+\W+\d", re.I)
    return len(name.split()) < 9 and any(cited.search(text) for text in citations)


def text_start(blocks: Sequence[TextBlock], title: TextBlock | None, body: BodyStyle) -> int:
    """The index of the abstract or the first heading: what comes before is front matter."""
    first = blocks.index(title) + 1 if title else 0
    for index, block in enumerate(blocks[first:], first):
        head = (split_lead(block, body) or (block,))[0]
        if is_boilerplate(head.text) or (title and block.page == title.page and block.box.y1 < title.box.y0):
            continue
        if is_standard(head.text):
            return index
        is_sentence = re.search(r"[a-z)\d][.?!][\"”)]?(?: |$)", block.text) or len(block.words) > 40
        is_full = block.size >= 0.95 * body.size or (
            len(block.words) > 40 and block.box.width > 0.7 * body.width
        )
        if is_sentence and is_full and is_prose(block.text):
            if index > first and is_boilerplate(blocks[index - 1].text):
                continue
            while index > first and _heads_text(blocks[index - 1], blocks[index:], body):
                index -= 1
            return index
    return first


def _heads_text(block: TextBlock, rest: Sequence[TextBlock], body: BodyStyle) -> bool:
    """Whether a block is a heading and not a byline. No later heading shares a byline's style."""
    if not could_be_heading(block, body) or block.size < 0.95 * body.size:
        return False
    style = heading_style(block, body)
    recurs = any(could_be_heading(b, body) and heading_style(b, body) == style for b in rest[:200])
    is_byline = any(map(first_author, re.split(r"[,&]| and ", block.text)[:2])) and (
        not recurs or re.search(r"[,\d*]", block.text)
    )
    return bool(NUMBERING.match(block.text)) or (
        not is_byline and (recurs or (len(block.words) < 3 and not style.is_plain))
    )


def byline_author(front: Sequence[TextBlock], title: TextBlock | None, stated: str) -> str | None:
    below = [
        b
        for b in front
        if title and b.page == title.page and b.box.y0 > title.box.y0 and b.box.x_overlap(title.box) > 0
    ]
    lines = [
        block.lines[0]
        for block in sorted(below, key=lambda block: (round(block.box.y0 / 4), block.box.x0))[:3]
    ]
    printed = next(filter(None, (first_author(line.text[: line.raised]) for line in lines)), None)
    known = first_author(stated)
    return printed or (known if known and any(known in block.text for block in front) else None)
