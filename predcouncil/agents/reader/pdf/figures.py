"""Find the region of each captioned figure. Graphics with no caption, such as logos, are ignored."""

import re

from predcouncil.agents.reader.pdf.blocks import (
    Block,
    Body,
)
from predcouncil.agents.reader.pdf.captions import is_continuation
from predcouncil.agents.reader.pdf.floats import Float, Sheet, is_running_text
from predcouncil.agents.reader.pdf.geometry import Box, clusters, union
from predcouncil.agents.reader.pdf.pages import Page

_EQUATION_NUMBER = re.compile(r"^\(\d{1,2}\)$")
_LEAST_SIDE = 25
_PANEL_GAP = 6
_LABEL_REACH = 22
_PANEL_REACH = 120


def take_figures(sheets: list[Sheet], body: Body) -> None:
    figures = [[f for f in sheet.floats if not f.is_table and not is_continuation(f)] for sheet in sheets]
    for sheet, captioned in zip(sheets, figures, strict=True):
        sheet.pieces = _pieces(sheet, body)
        _take_figures(captioned, sheet, body)
    _return_mentions(sheets, body)
    _pair_across_pages(sheets, body)


def _return_mentions(sheets: list[Sheet], body: Body) -> None:
    """Return false captions to the text.

    A column may start with "Figure 2." only because a sentence ends that way.
    """
    placed = {
        item.label
        for sheet in sheets
        for item in sheet.floats
        if item.region and len(item.caption[0].words) > 2
    }
    for sheet in sheets:
        for item in list(sheet.floats):
            is_text = not item.region and not is_continuation(item) and is_running_text(item.caption[0], body)
            if (
                is_text
                and item.label in placed
                and all(block.page == sheet.page.number for block in item.caption)
            ):
                sheet.floats.remove(item)
                sheet.blocks += item.caption


def _walls(sheet: Sheet, body: Body) -> list[Box]:
    """The boxes that a figure's region may not overlap: captions, other figures and running text."""
    floats = [block.box for item in sheet.floats for block in item.caption]
    regions = [item.region[1] for item in sheet.floats if item.region and item.region[0] is sheet.page]
    return [*floats, *regions, *(box for b in sheet.blocks if is_running_text(b, body) for box in b.outline)]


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
    """The cost of matching a graphic to a caption. Captions are usually below or beside, and seldom above."""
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
    """On a scanned page, which is a single image, take the empty space above the caption as the figure."""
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
    labels = [b.box for b in sheet.blocks if not is_running_text(b, body)]
    labels += [line.box for line in sheet.page.sideways]
    texts = {b.box for b in sheet.blocks if _is_note_or_heading(b, sheet, body)}
    waiting = dict.fromkeys(labels, _LABEL_REACH) | {
        p: _PANEL_REACH if _is_large(p) else _LABEL_REACH for p in sheet.pieces
    }
    # A legend may stand well to the side, so long as it is over the caption.
    row = Box(figure.box.x0, region.y0, figure.box.x1, region.y1)
    waiting |= {box: _PANEL_REACH for box in waiting if row.covers(box)}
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
    """Whether text near a figure is not one of its labels: small print, or a heading above a paragraph."""
    return len(block.words) > 25 or (
        len(block.words) > 0
        and block.size >= 0.9 * body.size
        and any(
            0 <= other.box.y0 - block.box.y1 < 2 * body.size
            and abs(other.box.x0 - block.box.x0) < 2 * body.size
            and is_running_text(other, body)
            for other in sheet.blocks
        )
    )


def _pair_across_pages(sheets: list[Sheet], body: Body) -> None:
    """Match a caption that has no figure with a figure on a neighbouring page, or on a plate at the end."""
    for index, sheet in enumerate(sheets):
        for figure in sheet.floats:
            if figure.is_table or figure.region or is_continuation(figure):
                continue
            for other in [*sheets[max(index - 1, 1) : index], *sheets[index + 1 :]]:
                pieces = [piece for piece in other.pieces if _is_large(piece)]
                is_near = abs(other.page.number - sheet.page.number) == 1
                is_plate = not any(is_running_text(block, body) for block in other.blocks)
                if pieces and union(pieces).area > 0.04 * other.page.box.area and (is_near or is_plate):
                    _grow(figure, max(pieces, key=lambda piece: piece.area), other, body)
                    break
