"""Figures and tables as text."""

from collections.abc import Sequence
from dataclasses import replace

from predcouncil.agents.reader.document import Paragraph
from predcouncil.agents.reader.front_matter import is_imprint
from predcouncil.agents.reader.hyphens import SOFT_HYPHEN, Hyphens
from predcouncil.agents.reader.pdf.blocks import CAPTION, Block
from predcouncil.agents.reader.pdf.floats import CONTINUED, Float, is_continuation
from predcouncil.agents.reader.pdf.flow import joined
from predcouncil.agents.reader.pdf.pages import Line


def merge_figures(floats: Sequence[Float]) -> list[Float]:
    """One float for each figure, though its caption runs on, or its label is printed again on its plate."""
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
    return list(figures.values())


def _length(item: Float) -> int:
    return sum(len(block.words) for block in item.caption)


def as_paragraph(item: Float, hyphens: Hyphens) -> Paragraph:
    blocks = [Block(lines, block.page) for block in item.caption if (lines := _caption_lines(block))]
    caption = joined(blocks or item.caption, hyphens)
    if not item.is_table:
        return replace(caption, kind="figure", figure=item.label)
    return replace(caption, text="\n".join([caption.text, *_rows(item.cells)]), kind="table")


def _caption_lines(block: Block) -> tuple[Line, ...]:
    """Without "continued on next page" and the figure's own DOI."""
    lines = []
    for line in block.lines:
        label = CAPTION.match(line.text)
        if notice := CONTINUED.match(line.text, label.end() if label else 0):
            line = replace(line, text=line.text[notice.end() :])
        if line.text and not (line.text.count(" ") < 2 and is_imprint(line.text)):
            lines.append(line)
    return tuple(lines)


def _rows(cells: list[Line]) -> list[str]:
    rows: list[list[Line]] = []
    for cell in sorted(cells, key=lambda cell: cell.baseline):
        if not rows or cell.baseline - rows[-1][0].baseline > 0.6 * cell.size:
            rows.append([])
        rows[-1].append(cell)
    texts = (" | ".join(cell.text for cell in sorted(row, key=lambda cell: cell.box.x0)) for row in rows)
    return [text.replace(SOFT_HYPHEN, "-") for text in texts if text.count(" ") > 1 or not is_imprint(text)]
