"""Takes figures and tables, each with its caption, out of the running text."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise

from predcouncil.agents.reader.pdf.blocks import (
    Block,
    Body,
    ends_sentence,
    opens_caption,
)
from predcouncil.agents.reader.pdf.geometry import Box, clusters, union
from predcouncil.agents.reader.pdf.lines import same_size
from predcouncil.agents.reader.pdf.pages import Line, Page
from predcouncil.agents.reader.sections import CAPTION, caption_label, is_standard

CONTINUED = re.compile(
    r"\(?(?:cont(?:inued|\.)|legend (?:continued )?on)(?: on| from)?(?: \w+ page)?\)?\.?\s*", re.I
)
_EQUATION_NUMBER = re.compile(r"^\(\d{1,2}\)$")
_LEAST_SIDE = 25
_PANEL_GAP = 6
_LABEL_REACH = 22


@dataclass(eq=False)
class Float:
    label: str
    caption: list[Block]
    region: tuple[Page, Box] | None = None
    cells: list[Line] = field(default_factory=list)

    @property
    def is_table(self) -> bool:
        return "Table" in self.label

    @property
    def page(self) -> int:
        return self.region[0].number if self.region else self.caption[0].page

    @property
    def box(self) -> Box:
        return union(block.box for block in self.caption if block.page == self.caption[0].page)


@dataclass
class Sheet:
    """A page, as its blocks and graphics are shared out."""

    page: Page
    blocks: list[Block]
    floats: list[Float] = field(default_factory=list)
    pieces: list[Box] = field(default_factory=list)  # groups of graphics that belong to no float yet

    def take(self, blocks: Iterable[Block]) -> None:
        taken = set(blocks)
        self.blocks = [block for block in self.blocks if block not in taken]


def take_floats(sheets: list[Sheet], body: Body) -> None:
    for sheet in sheets:
        _take_captions(sheet, body)
    for sheet, following in pairwise(sheets):
        _take_overflow(sheet, following, body)
    for sheet in sheets:
        for table in sheet.floats:
            if table.is_table:
                _take_table(table, sheet, body)
        sheet.pieces = _pieces(sheet, body)
        figures = [f for f in sheet.floats if not f.is_table and not is_continuation(f)]
        _take_figures(figures, sheet, body)
    _return_mentions(sheets, body)
    _pair_across_pages(sheets, body)


def _return_mentions(sheets: list[Sheet], body: Body) -> None:
    """A column may open with "Figure 2." only because a sentence ends so. The true caption has the figure."""
    placed = {
        item.label
        for sheet in sheets
        for item in sheet.floats
        if item.region and len(item.caption[0].words) > 2
    }
    for sheet in sheets:
        for item in list(sheet.floats):
            is_text = (
                not item.region and not is_continuation(item) and _is_running_text(item.caption[0], body)
            )
            if (
                is_text
                and item.label in placed
                and all(block.page == sheet.page.number for block in item.caption)
            ):
                sheet.floats.remove(item)
                sheet.blocks += item.caption


def is_continuation(item: Float) -> bool:
    text = item.caption[0].text
    label = CAPTION.match(text)
    return bool(label and CONTINUED.match(text, label.end()))


def _is_running_text(block: Block, body: Body) -> bool:
    if is_standard(block.text) and block.size >= body.size * 0.95 and block.text[0].isupper():
        return True
    is_full = block.box.width > 0.7 * body.width and len(block.words) >= 6
    is_set_as_body = body.has_size(block) and block.font == body.font
    return (
        is_set_as_body
        and block.is_wordy
        and (is_full or (ends_sentence(block.text) and len(block.words) > 1) or len(block.words) > 25)
    )


def _take_captions(sheet: Sheet, body: Body) -> None:
    for block in sorted(sheet.blocks, key=lambda block: block.box.y0):
        label = CAPTION.match(block.text)
        if not label or block not in sheet.blocks or not opens_caption(block.lines[0]):
            continue
        is_plain = body.has_size(block) and block.lines[0].lead_font == body.font
        if is_plain and not label["stop"] and len(block.lines[0].text) > label.end():
            continue
        item = Float(caption_label(label), [block])
        sheet.take([block])
        while more := next((b for b in sheet.blocks if _goes_on(item, b, body)), None):
            item.caption.append(more)
            sheet.take([more])
        sheet.floats.append(item)


def _take_overflow(sheet: Sheet, following: Sheet, body: Body) -> None:
    """A caption that ends its page in mid-sentence goes on at the top of the next."""
    for item in sheet.floats:
        last = item.caption[-1]
        is_at_foot = not any(block.box.y0 > last.box.y1 for block in sheet.blocks)
        if item.is_table or not is_at_foot or ends_sentence(last.text) or not following.blocks:
            continue
        top = min(following.blocks, key=lambda block: (round(block.box.y0 / 10), block.box.x0))
        is_set_apart = not body.has_size(top) or top.font != body.font
        if top.font == last.font and top.size == last.size and (is_set_apart or top.text[0].islower()):
            item.caption.append(top)
            following.take([top])


def _goes_on(item: Float, block: Block, body: Body) -> bool:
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
        if _is_running_text(block, body):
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


def _take_table(table: Float, sheet: Sheet, body: Body) -> None:
    """The blocks under the caption, or else over it, as far as running text or a wide gap."""
    caption = table.box
    rules = [
        g
        for g in sheet.page.graphics
        if g.height < 3 and g.x_overlap(caption) > 0 and g.distance(caption) < 30
    ]
    span = union([caption, *clusters(rules, 2)])
    walls = [b.box for b in sheet.blocks if _is_running_text(b, body) and b.box.width > 0.7 * body.width]
    walls += [other.box for other in sheet.floats if other is not table]
    candidates = [_cells(span, caption, sheet, walls, body, side) for side in (1, -1)]
    below, above = (cells if _has_columns(cells) else [] for cells in candidates)
    cells = min(
        filter(None, (below, above)), key=lambda c: c[0].box.distance(caption) + 12 * (c is above), default=[]
    )
    if cells:
        table.cells = [line for block in cells for line in block.lines]
        table.region = sheet.page, union(block.box for block in cells)
        sheet.take(cells)


def _cells(span: Box, caption: Box, sheet: Sheet, walls: list[Box], body: Body, side: int) -> list[Block]:
    def depth(box: Box) -> float:
        return box.y0 - caption.y1 if side > 0 else caption.y0 - box.y1

    cells: list[Block] = []
    reach, region = 0.0, span
    for block in sorted(sheet.blocks, key=lambda block: depth(block.box)):
        if depth(block.box) < -2:
            continue
        if depth(block.box) > reach + 3.5 * body.size:
            break
        grown = union([region, block.box])
        is_blocked = any(grown.distance(wall) < -1 for wall in walls)
        is_heading = block.size > 1.08 * max((cell.size for cell in cells), default=1.1 * body.size)
        if not is_blocked and not is_heading:
            cells.append(block)
            reach, region = max(reach, depth(block.box) + block.box.height), grown
        elif block.box.x_overlap(span) > 0:
            break
    # What stands alone at the far end, apart from the rest, heads the text that follows.
    while (
        len(cells) > 1
        and body.has_size(cells[-1])
        and cells[-1].font != body.font
        and not _has_columns(cells[-2:])
    ):
        cells.pop()
    return cells


def _has_columns(cells: list[Block]) -> bool:
    return any(a.box.y_overlap(b.box) > 0 for a, b in pairwise(cells))


def _walls(sheet: Sheet, body: Body) -> list[Box]:
    """What a figure cannot hold."""
    floats = [block.box for item in sheet.floats for block in item.caption]
    regions = [item.region[1] for item in sheet.floats if item.region and item.region[0] is sheet.page]
    return [*floats, *regions, *(box for b in sheet.blocks if _is_running_text(b, body) for box in b.outline)]


def _pieces(sheet: Sheet, body: Body) -> list[Box]:
    """Groups of graphics, without the frames, tints and rules that go with text."""
    if not sheet.page.graphics:
        return []
    walls = _walls(sheet, body)
    large = [g for g in sheet.page.graphics if g.width > 60 or g.height > 60]
    framing = {g for g in large if any(g.covers(wall, 0.6) or _rules_off(g, wall) for wall in walls)}
    pieces = clusters([g for g in sheet.page.graphics if g not in framing], _PANEL_GAP)
    return [piece for piece in pieces if not any(wall.covers(piece) for wall in walls)]


def _rules_off(graphic: Box, text: Box) -> bool:
    return (
        min(graphic.width, graphic.height) < 3
        and graphic.distance(text) < 12
        and (graphic.x_overlap(text) > 0.9 * text.width or graphic.y_overlap(text) > 0.9 * text.height)
    )


def _is_large(piece: Box) -> bool:
    return min(piece.width, piece.height) > _LEAST_SIDE


def _cost(caption: Box, piece: Box, walls: list[Box]) -> float | None:
    """How unlikely it is that the piece has this caption. Captions stand under, beside or (seldom) over."""
    if caption.x_overlap(piece) > 0:
        x0, x1 = max(caption.x0, piece.x0), min(caption.x1, piece.x1)
        between = Box(x0, min(caption.y1, piece.y1), x1, max(caption.y0, piece.y0))
        penalty = 0 if piece.y0 < caption.y0 else 100
    else:
        between = Box(
            min(caption.x1, piece.x1),
            max(caption.y0, piece.y0),
            max(caption.x0, piece.x0),
            min(caption.y1, piece.y1),
        )
        penalty = 60 if caption.y_overlap(piece) > 0 else 80 if piece.y0 < caption.y0 else 200
        between = union([between, Box(between.x0, between.y1, between.x1, between.y0)])
    if any(wall != caption and between.distance(wall) < -2 and between.height > 0 for wall in walls):
        return None
    return penalty + max(caption.distance(piece), 0)


def _take_figures(figures: list[Float], sheet: Sheet, body: Body) -> None:
    if not figures:
        return
    walls = _walls(sheet, body)
    pairs = [
        (cost, index, piece)
        for index, figure in enumerate(figures)
        for piece in filter(_is_large, sheet.pieces)
        if (cost := _cost(figure.box, piece, [w for w in walls if not figure.box.covers(w)])) is not None
    ]
    for _, index, piece in sorted(pairs):
        if not figures[index].region and piece in sheet.pieces:
            figures[index].region = sheet.page, piece
            sheet.pieces.remove(piece)
    for figure in figures:
        if not figure.region and sheet.page.is_scan and (gap := _gap_above(figure.box, walls, sheet.page)):
            figure.region = sheet.page, gap
        if figure.region:
            _grow(figure, figure.region[1], sheet, body)


def _gap_above(caption: Box, walls: list[Box], page: Page) -> Box | None:
    """A scan is one picture, so its figure is the space that text leaves over the caption."""
    top = max((w.y1 for w in walls if w.y1 <= caption.y0 and w.x_overlap(caption) > 0), default=page.box.y0)
    beside = [w for w in walls if w.y0 < caption.y0 and w.y1 > top]
    left = max((w.x1 for w in beside if w.x1 <= caption.x0), default=page.box.x0)
    right = min((w.x0 for w in beside if w.x0 >= caption.x1), default=page.box.x1)
    gap = Box(left + 4, top + 4, right - 4, caption.y0 - 4)
    return gap if gap.height > 2 * _LEAST_SIDE else None


def _grow(figure: Float, region: Box, sheet: Sheet, body: Body) -> None:
    """Adds panels and labels, nearest first, for as long as the figure holds no running text."""
    equations = [
        b.box for b in sheet.blocks if _EQUATION_NUMBER.search(b.text) and b.size >= 0.95 * body.size
    ]
    rows = [box._replace(x0=box.x1 - body.width) for box in equations]
    walls = [wall for wall in (*_walls(sheet, body), *rows) if region.distance(wall) >= -2]
    labels = [b.box for b in sheet.blocks if not _is_running_text(b, body)]
    labels += [line.box for line in sheet.page.sideways]
    texts = {b.box for b in sheet.blocks if _is_note_or_heading(b, sheet, body)}
    waiting = {box: _LABEL_REACH for box in labels} | {
        p: 120 if _is_large(p) else _LABEL_REACH for p in sheet.pieces
    }
    waiting |= dict.fromkeys(texts, -2)
    while near := [box for box, reach in waiting.items() if region.distance(box) < reach]:
        for box in sorted(near, key=region.distance):
            del waiting[box]
            grown = union([region, box])
            if grown == region or all(grown.distance(wall) >= -2 for wall in walls):
                region = grown
    # A frame, or a picture's blank margin, may take in the caption.
    caption = figure.box
    if (
        figure in sheet.floats
        and region.distance(caption) < 4
        and caption.y0 > region.y0 + region.height / 2
        and caption.x_overlap(region) > 0.6 * region.width
    ):
        region = region._replace(y1=caption.y0 - 4)
    figure.region = sheet.page, region
    sheet.pieces = [piece for piece in sheet.pieces if not region.covers(piece)]
    sheet.take(block for block in sheet.blocks if region.covers(block.box))


def _is_note_or_heading(block: Block, sheet: Sheet, body: Body) -> bool:
    """Text near a figure that is no label of it: small print, or what stands just over a paragraph."""
    return len(block.words) > 25 or (
        len(block.words) > 0
        and block.size >= 0.9 * body.size
        and any(
            0 <= other.box.y0 - block.box.y1 < 2 * body.size
            and abs(other.box.x0 - block.box.x0) < 2 * body.size
            and _is_running_text(other, body)
            for other in sheet.blocks
        )
    )


def _pair_across_pages(sheets: list[Sheet], body: Body) -> None:
    """A caption with no figure takes a figure with no caption: on the page before, the next, or at the end."""
    for index, sheet in enumerate(sheets):
        for figure in sheet.floats:
            if figure.is_table or figure.region or is_continuation(figure):
                continue
            for other in [*sheets[max(index - 1, 1) : index], *sheets[index + 1 :]]:
                pieces = [piece for piece in other.pieces if _is_large(piece)]
                is_near = abs(other.page.number - sheet.page.number) == 1
                is_plate = not any(_is_running_text(block, body) for block in other.blocks)
                if pieces and union(pieces).area > 0.04 * other.page.box.area and (is_near or is_plate):
                    _grow(figure, max(pieces, key=lambda piece: piece.area), other, body)
                    break
