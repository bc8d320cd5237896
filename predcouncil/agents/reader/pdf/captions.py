"""Figures and tables as text."""

import re
from collections.abc import Sequence
from dataclasses import replace

from predcouncil.agents.reader.document import Paragraph
from predcouncil.agents.reader.front_matter import is_imprint
from predcouncil.agents.reader.hyphens import SOFT_HYPHEN, Hyphens
from predcouncil.agents.reader.pdf.blocks import Block
from predcouncil.agents.reader.pdf.floats import CONTINUED, Float, is_continuation
from predcouncil.agents.reader.pdf.flow import joined
from predcouncil.agents.reader.pdf.pages import Line
from predcouncil.agents.reader.sections import CAPTION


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
    return sorted(figures.values(), key=lambda item: (item.caption[0].page, len(item.label), item.label))


def _length(item: Float) -> int:
    return sum(len(block.words) for block in item.caption)


def as_paragraph(item: Float, hyphens: Hyphens) -> Paragraph:
    blocks = [Block(lines, block.page) for block in item.caption if (lines := _caption_lines(block))]
    caption = joined(blocks or item.caption, hyphens)
    if not item.is_table:
        return replace(caption, kind="figure", figure=item.label)
    return replace(caption, text="\n".join([caption.text, *_rows(item.cells, hyphens)]), kind="table")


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


def _rows(cells: list[Line], hyphens: Hyphens) -> list[str]:
    printed: list[list[Line]] = []
    for cell in sorted(cells, key=lambda cell: cell.baseline):
        if not printed or cell.baseline - printed[-1][0].baseline > 0.6 * cell.size:
            printed.append([])
        printed[-1].append(cell)
    rows: list[list[Line]] = []
    for row in printed:
        row.sort(key=lambda cell: cell.box.x0)
        if rows and (places := _wrapped_from(rows[-1], row)):
            for place, cell in zip(places, row, strict=True):
                above = rows[-1][place]
                rows[-1][place] = replace(above, text=hyphens.join(above.text, cell.text))
        elif not is_imprint(row[0].text):
            rows.append(row)
    return [" | ".join(cell.text for cell in row).replace(SOFT_HYPHEN, "-") for row in rows]


def _wrapped_from(above: list[Line], row: list[Line]) -> list[int]:
    """The cell above that each cell goes on from, if this printed line is not a row of its own."""
    places = [max(range(len(above)), key=lambda i: above[i].box.x_overlap(cell.box)) for cell in row]
    are_phrases = all(
        above[place].box.x_overlap(cell.box) > 0
        and len(above[place].text.split()) > 1
        and re.search("[a-z]{3}", above[place].text)
        for place, cell in zip(places, row, strict=True)
    )
    goes_on = places[0] > 0 or row[0].text[0].islower() or row[0].text[0] == "("
    return places if are_phrases and goes_on and len(set(places)) == len(places) else []
