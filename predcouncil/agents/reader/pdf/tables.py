"""Finds a table's cells beside its caption, and writes them as rows."""

import re
from dataclasses import replace
from itertools import pairwise

from predcouncil.agents.reader.front_matter import is_publisher_notice
from predcouncil.agents.reader.hyphens import SOFT_HYPHEN, Dehyphenator
from predcouncil.agents.reader.pdf.blocks import (
    BodyStyle,
    TextBlock,
)
from predcouncil.agents.reader.pdf.floats import Float, PageLayout, is_running_text
from predcouncil.agents.reader.pdf.geometry import Box, clusters, union
from predcouncil.agents.reader.pdf.spans import Line


def take_tables(layouts: list[PageLayout], body: BodyStyle) -> None:
    for layout in layouts:
        for item in layout.floats:
            if item.is_table:
                _take_table(item, layout, body)


def _take_table(table: Float, layout: PageLayout, body: BodyStyle) -> None:
    """The blocks under the caption, or else over it, as far as running text or a wide gap."""
    caption = table.box
    rules = [
        g
        for g in layout.page.graphics
        if g.height < 3 and g.x_overlap(caption) > 0 and g.distance(caption) < 30
    ]
    span = union([caption, *clusters(rules, 2)])
    obstacles = [b.box for b in layout.blocks if is_running_text(b, body) and b.box.width > 0.7 * body.width]
    obstacles += [other.box for other in layout.floats if other is not table]
    candidates = [_cells(span, caption, layout, obstacles, body, side) for side in (1, -1)]
    below, above = (cells if _has_columns(cells) else [] for cells in candidates)
    cells = min(
        filter(None, (below, above)), key=lambda c: c[0].box.distance(caption) + 12 * (c is above), default=[]
    )
    if cells:
        table.cells = [line for block in cells for line in block.lines]
        table.region = layout.page, union(block.box for block in cells)
        layout.take(cells)


def _cells(
    span: Box, caption: Box, layout: PageLayout, obstacles: list[Box], body: BodyStyle, side: int
) -> list[TextBlock]:
    def depth(box: Box) -> float:
        return box.y0 - caption.y1 if side > 0 else caption.y0 - box.y1

    cells: list[TextBlock] = []
    reach, region = 0.0, span
    for block in sorted(layout.blocks, key=lambda block: depth(block.box)):
        if depth(block.box) < -2:
            continue
        if depth(block.box) > reach + 3.5 * body.size:
            break
        grown = union([region, block.box])
        is_blocked = any(grown.distance(obstacle) < -1 for obstacle in obstacles)
        is_heading = block.size > 1.08 * max((cell.size for cell in cells), default=1.1 * body.size)
        if not is_blocked and not is_heading:
            cells.append(block)
            reach, region = max(reach, depth(block.box) + block.box.height), grown
        elif block.box.x_overlap(span) > 0:
            break
    # A block alone at the far end is the heading of the text that follows, and not a cell.
    while (
        len(cells) > 1
        and body.has_size(cells[-1])
        and cells[-1].font != body.font
        and not _has_columns(cells[-2:])
    ):
        cells.pop()
    return cells


def _has_columns(cells: list[TextBlock]) -> bool:
    return any(a.box.y_overlap(b.box) > 0 for a, b in pairwise(cells))


def table_rows(cells: list[Line], hyphens: Dehyphenator) -> list[str]:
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
        elif not is_publisher_notice(row[0].text):
            rows.append(row)
    return [" | ".join(cell.text for cell in row).replace(SOFT_HYPHEN, "-") for row in rows]


def _wrapped_from(above: list[Line], row: list[Line]) -> list[int]:
    """If this printed line continues the row above, the index of the cell above each of its cells."""
    places = [max(range(len(above)), key=lambda i: above[i].box.x_overlap(cell.box)) for cell in row]
    are_phrases = all(
        above[place].box.x_overlap(cell.box) > 0
        and len(above[place].text.split()) > 1
        and re.search("[a-z]{3}", above[place].text)
        for place, cell in zip(places, row, strict=True)
    )
    goes_on = places[0] > 0 or row[0].text[0].islower() or row[0].text[0] == "("
    return places if are_phrases and goes_on and len(set(places)) == len(places) else []
