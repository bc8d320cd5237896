"""Detect headings by their typography, and assign their levels."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from predcouncil.agents.reader.pdf.blocks import BodyStyle, TextBlock, ends_sentence
from predcouncil.agents.reader.pdf.spans import Line
from predcouncil.agents.reader.sections import ABSTRACT, NUMBERING, bare_heading, is_boilerplate, is_standard

_MOST_WORDS = 28
_LABEL = re.compile(r"[A-Z][\w’' ]{2,40}(?::|\.|—|\s[–-]) ?|(?:Abstract|ABSTRACT|Key ?words) (?=[A-Z])")


class HeadingStyle(NamedTuple):
    """A heading's style. Styles sort from the most prominent to the least."""

    is_run_in: bool
    minus_size: float
    is_lower_case: bool
    is_plain: bool
    is_light: bool
    is_italic: bool
    depth: int
    font: str


def heading_style(block: TextBlock, body: BodyStyle, *, run_in: bool = False) -> HeadingStyle:
    font, text = block.lines[0].lead_font, block.text
    numbering = NUMBERING.match(text)
    depth = (numbering[1] or "").count(".") if numbering else 0
    is_plain = font == body.font and body.has_size(block) and not numbering and not is_standard(text)
    size = body.size if run_in or body.has_size(block) else round(block.size * 2) / 2
    return HeadingStyle(
        run_in, -size, not text.isupper(), is_plain, not font.bold, font.italic, depth, font.name
    )


def levels(styles: Iterable[HeadingStyle]) -> dict[HeadingStyle, int]:
    """The heading level of each style. If two differ only in font, the first to appear ranks higher."""
    ranked = sorted(dict.fromkeys(styles), key=lambda style: style[:-1])
    return {style: level for level, style in enumerate(ranked, 1)}


def could_be_heading(block: TextBlock, body: BodyStyle) -> bool:
    text = block.text
    if len(block.lines) > 4 or text.count(" ") > _MOST_WORDS or not _is_name(text):
        return False
    if is_standard(text) or is_boilerplate(text):
        return block.size > 0.75 * body.size
    if block.size < 0.85 * body.size or text.endswith((",", ";")):
        return False
    first = block.lines[0]
    is_one_font = all(line.lead_font == first.lead_font or line.font == first.font for line in block.lines)
    stands_out = first.lead_font != body.font and first.font != body.font and is_one_font
    if text.endswith("."):
        return stands_out and first.font.bold and not body.font.bold and text.count(" ") < 16
    if block.size > 1.045 * body.size or stands_out:
        return True
    is_short = (
        len(block.lines) <= 2 and len(block.words) < 11 and block.lines[-1].box.width < 0.9 * body.width
    )
    return body.has_size(block) and not text.endswith(":") and (bool(NUMBERING.match(text)) or is_short)


def _is_name(text: str) -> bool:
    name = bare_heading(text)
    letters = sum(map(str.isalpha, name))
    opens = re.match(r"[“‘\"]?(?:[^\W_a-z]|[a-z]{1,2}[A-Z])", name)
    return (
        bool(opens)
        and letters >= max(3, 0.6 * len(name))
        and not re.search(r"^\d+\)|[=¼ðÞ∑∫≈|\ufffd]|https?:", name)
    )


def split_lead(block: TextBlock, body: BodyStyle) -> tuple[TextBlock, TextBlock, bool] | None:
    """The heading that opens a block, the rest, and whether the two share a line."""
    first = block.lines[0]
    label = _LABEL.match(first.text)
    if (
        label
        and (ABSTRACT.fullmatch(bare_heading(label[0])) or is_boilerplate(label[0]))
        and label.end() < len(first.text)
    ):
        return *_cut(block, 0, label.end()), True
    if first.lead_font == body.font or block.size < 0.7 * body.size:
        return None
    whole = next(
        (i for i, x in enumerate(block.lines) if x.lead_font != first.lead_font or x.lead < len(x.text) - 2),
        None,
    )
    if whole is None or whole > 3:
        return None
    line = block.lines[whole]
    is_run_in = line.lead_font == first.lead_font
    head, rest = _cut(
        block, whole, line.lead + (line.text[line.lead : line.lead + 1] in ".:") if is_run_in else 0
    )
    if not rest.lines or not _is_name(head.text) or head.text.count(" ") > _MOST_WORDS:
        return None
    is_run_in = is_run_in or head.text.endswith(".")
    if is_standard(head.text) or is_boilerplate(head.text):
        return head, rest, is_run_in
    is_closed = ends_sentence(head.text) and len(head.words) > 0 if is_run_in else not head.text.endswith(",")
    return (
        (head, rest, is_run_in)
        if is_closed and not rest.text[0].islower() and rest.text[0].isalnum()
        else None
    )


def _cut(block: TextBlock, index: int, offset: int) -> tuple[TextBlock, TextBlock]:
    line = block.lines[index]
    head = replace(line, text=line.text[:offset].strip(), font=line.lead_font)
    rest = replace(line, text=line.text[offset:].strip(), lead_font=line.font) if offset else line

    def of(*lines: Line) -> TextBlock:
        return TextBlock(tuple(line for line in lines if line.text), block.page)

    return of(*block.lines[:index], head), of(rest, *block.lines[index + 1 :])
