"""Separate captions from the running text, and make a paragraph of each figure or table."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from predcouncil.agents.reader.document import Paragraph
from predcouncil.agents.reader.front_matter import is_publisher_notice
from predcouncil.agents.reader.hyphens import Dehyphenator
from predcouncil.agents.reader.pdf.blocks import (
    BodyStyle,
    TextBlock,
    ends_sentence,
    opens_caption,
)
from predcouncil.agents.reader.pdf.floats import Float, PageLayout, is_running_text
from predcouncil.agents.reader.pdf.lines import same_size
from predcouncil.agents.reader.pdf.paragraphs import joined
from predcouncil.agents.reader.pdf.spans import Line
from predcouncil.agents.reader.pdf.tables import table_rows
from predcouncil.agents.reader.sections import CAPTION, caption_label, is_standard

_CONTINUED = re.compile(
    r"\(?(?:cont(?:inued|\.)|legend (?:continued )?on)(?: on| from)?(?: \w+ page)?\)?\.?\s*", re.I
)


def take_captions(layouts: list[PageLayout], body: BodyStyle) -> None:
    for layout in layouts:
        _take_captions(layout, body)
    for layout, following in pairwise(layouts):
        _take_overflow(layout, following, body)


def is_continuation(item: Float) -> bool:
    text = item.caption[0].text
    label = CAPTION.match(text)
    return bool(label and _CONTINUED.match(text, label.end()))


def _take_captions(layout: PageLayout, body: BodyStyle) -> None:
    for block in list(layout.blocks):
        label = CAPTION.match(block.lines[0].text)
        if not label or block not in layout.blocks or not opens_caption(block.lines[0]):
            continue
        is_plain = body.has_size(block) and block.lines[0].lead_font == body.font
        if is_plain and not label["stop"] and len(block.lines[0].text) > label.end():
            continue
        item = Float(caption_label(label), [block])
        layout.take([block])
        while more := next((b for b in layout.blocks if _continues_caption(item, b, body)), None):
            item.caption.append(more)
            layout.take([more])
        layout.floats.append(item)


def _take_overflow(layout: PageLayout, following: PageLayout, body: BodyStyle) -> None:
    """Extend a caption that ends its page in mid-sentence with the text at the top of the next page."""
    for item in layout.floats:
        last = item.caption[-1]
        is_at_foot = not any(block.box.y0 > last.box.y1 for block in layout.blocks)
        if item.is_table or not is_at_foot or ends_sentence(last.text) or not following.blocks:
            continue
        top = min(following.blocks, key=lambda block: (round(block.box.y0 / 10), block.box.x0))
        is_set_apart = not body.has_size(top) or top.font != body.font
        if top.font == last.font and top.size == last.size and (is_set_apart or top.text[0].islower()):
            item.caption.append(top)
            following.take([top])


def _continues_caption(item: Float, block: TextBlock, body: BodyStyle) -> bool:
    """Whether the block is the caption's next paragraph, or its second column."""
    last = item.caption[-1]
    if opens_caption(block.lines[0]) or is_standard(block.text):
        return False
    is_bare_label = bool(CAPTION.fullmatch(last.text))
    is_alike = same_size(block.size, last.size)
    step = (block.lines[0].baseline - last.lines[-1].baseline) / block.size
    if block.box.x_overlap(last.box) > 0:
        is_aligned = abs(block.box.x0 - last.box.x0) < 2 * block.size
        if item.is_table or not is_aligned:
            return is_bare_label and 0 < step < body.leading + 1
        if is_running_text(block, body):
            return is_alike and 0 < step < body.leading + (1 if is_bare_label else 0.2)
        return 0 < step < body.leading + 0.8 and (
            is_alike or (block.size < body.size and len(block.words) > 8)
        )
    is_beside = (
        abs(block.box.y0 - item.box.y0) < 2 * block.size and 0 < block.box.x0 - last.box.x1 < 4 * block.size
    )
    is_set_apart = not body.has_size(block) or block.font != body.font
    is_column = abs(block.box.width - last.box.width) < 0.3 * last.box.width or not ends_sentence(last.text)
    return (
        is_beside
        and is_alike
        and (
            is_bare_label
            or (
                is_set_apart
                and is_column
                and len(block.words) > 2
                and block.font.name[:5] == last.font.name[:5]
            )
        )
    )


def merge_figures(floats: Sequence[Float]) -> list[Float]:
    """Merge the floats of one figure, whose caption may be continued or whose label may be printed twice."""
    figures: dict[str, Float] = {}
    for item in floats:
        if item.is_table:
            continue
        first = figures.setdefault(item.label, item)
        if first is item:
            continue
        if is_continuation(item):
            first.caption += item.caption
        elif (bool(item.region) > bool(first.region) and _length(item) > 10) or _length(first) < min(
            10, _length(item)
        ):
            first.caption = item.caption
        first.region = first.region or item.region
    return sorted(figures.values(), key=lambda item: (item.caption[0].page, len(item.label), item.label))


def _length(item: Float) -> int:
    return sum(len(block.words) for block in item.caption)


def as_paragraph(item: Float, hyphens: Dehyphenator) -> Paragraph:
    blocks = [TextBlock(lines, block.page) for block in item.caption if (lines := _caption_lines(block))]
    caption = joined(blocks or item.caption, hyphens)
    if not item.is_table:
        return replace(caption, kind="figure", figure=item.label)
    return replace(caption, text="\n".join([caption.text, *table_rows(item.cells, hyphens)]), kind="table")


def _caption_lines(block: TextBlock) -> tuple[Line, ...]:
    """Without "continued on next page" and the figure's own DOI."""
    lines = []
    for line in block.lines:
        label = CAPTION.match(line.text)
        if notice := _CONTINUED.match(line.text, label.end() if label else 0):
            line = replace(line, text=line.text[notice.end() :])
        if line.text and not (line.text.count(" ") < 2 and is_publisher_notice(line.text)):
            lines.append(line)
    return tuple(lines)
