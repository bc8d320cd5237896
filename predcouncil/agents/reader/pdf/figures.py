"""Find the region of each captioned figure. Graphics with no caption, such as logos, are ignored."""

import re

from predcouncil.agents.reader.pdf.blocks import (
    BodyStyle,
    TextBlock,
)
from predcouncil.agents.reader.pdf.captions import is_continuation
from predcouncil.agents.reader.pdf.floats import Float, PageLayout, is_running_text
from predcouncil.agents.reader.pdf.geometry import Box, clusters, union
from predcouncil.agents.reader.pdf.pages import Page

_EQUATION_NUMBER = re.compile(r"^\(\d{1,2}\)$")
_LEAST_SIDE = 25
_PANEL_GAP = 6
_LABEL_REACH = 22
_PANEL_REACH = 120


def take_figures(layouts: list[PageLayout], body: BodyStyle) -> None:
    figures = [[f for f in layout.floats if not f.is_table and not is_continuation(f)] for layout in layouts]
    for layout, captioned in zip(layouts, figures, strict=True):
        layout.pieces = _graphic_groups(layout, body)
        _take_figures(captioned, layout, body)
    _restore_false_captions(layouts, body)
    _pair_across_pages(layouts, body)


def _restore_false_captions(layouts: list[PageLayout], body: BodyStyle) -> None:
    """Return false captions to the text.

    A column may start with "Figure 2." only because a sentence ends that way.
    """
    placed = {
        item.label
        for layout in layouts
        for item in layout.floats
        if item.region and len(item.caption[0].words) > 2
    }
    for layout in layouts:
        for item in list(layout.floats):
            is_text = not item.region and not is_continuation(item) and is_running_text(item.caption[0], body)
            if (
                is_text
                and item.label in placed
                and all(block.page == layout.page.number for block in item.caption)
            ):
                layout.floats.remove(item)
                layout.blocks += item.caption


def _obstacles(layout: PageLayout, body: BodyStyle) -> list[Box]:
    """The boxes that a figure's region may not overlap: captions, other figures and running text."""
    floats = [block.box for item in layout.floats for block in item.caption]
    regions = [item.region[1] for item in layout.floats if item.region and item.region[0] is layout.page]
    return [*floats, *regions, *(box for b in layout.blocks if is_running_text(b, body) for box in b.outline)]


def _graphic_groups(layout: PageLayout, body: BodyStyle) -> list[Box]:
    """Groups of graphics, without the frames, tints and rules that go with text."""
    if not layout.page.graphics:
        return []
    obstacles = _obstacles(layout, body)
    large = [g for g in layout.page.graphics if g.width > 60 or g.height > 60]
    framing = {
        g
        for g in large
        if any(g.covers(obstacle, 0.6) or _is_rule_beside(g, obstacle) for obstacle in obstacles)
    }
    pieces = clusters([g for g in layout.page.graphics if g not in framing], _PANEL_GAP)
    return [piece for piece in pieces if not any(obstacle.covers(piece) for obstacle in obstacles)]


def _is_rule_beside(graphic: Box, text: Box) -> bool:
    return (
        min(graphic.width, graphic.height) < 3
        and graphic.distance(text) < 12
        and (graphic.x_overlap(text) > 0.9 * text.width or graphic.y_overlap(text) > 0.9 * text.height)
    )


def _is_large(piece: Box) -> bool:
    return min(piece.width, piece.height) > _LEAST_SIDE


def _cost(caption: Box, piece: Box, obstacles: list[Box]) -> float | None:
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
    if any(
        obstacle != caption and between.distance(obstacle) < -2 and between.height > 0
        for obstacle in obstacles
    ):
        return None
    return penalty + max(caption.distance(piece), 0)


def _take_figures(figures: list[Float], layout: PageLayout, body: BodyStyle) -> None:
    if not figures:
        return
    obstacles = _obstacles(layout, body)
    pairs = [
        (cost, index, piece)
        for index, figure in enumerate(figures)
        for piece in filter(_is_large, layout.pieces)
        if (cost := _cost(figure.box, piece, [w for w in obstacles if not figure.box.covers(w)])) is not None
    ]
    for _, index, piece in sorted(pairs):
        if not figures[index].region and piece in layout.pieces:
            figures[index].region = layout.page, piece
            layout.pieces.remove(piece)
    for figure in figures:
        if (
            not figure.region
            and layout.page.is_scan
            and (gap := _gap_above(figure.box, obstacles, layout.page))
        ):
            figure.region = layout.page, gap
        if figure.region:
            _grow(figure, figure.region[1], layout, body)


def _gap_above(caption: Box, obstacles: list[Box], page: Page) -> Box | None:
    """On a scanned page, which is a single image, take the empty space above the caption as the figure."""
    top = max(
        (w.y1 for w in obstacles if w.y1 <= caption.y0 and w.x_overlap(caption) > 0), default=page.box.y0
    )
    beside = [w for w in obstacles if w.y0 < caption.y0 and w.y1 > top]
    left = max((w.x1 for w in beside if w.x1 <= caption.x0), default=page.box.x0)
    right = min((w.x0 for w in beside if w.x0 >= caption.x1), default=page.box.x1)
    gap = Box(left + 4, top + 4, right - 4, caption.y0 - 4)
    return gap if gap.height > 2 * _LEAST_SIDE else None


def _grow(figure: Float, region: Box, layout: PageLayout, body: BodyStyle) -> None:
    """Adds panels and labels, nearest first, for as long as the figure holds no running text."""
    equations = [
        b.box for b in layout.blocks if _EQUATION_NUMBER.search(b.text) and b.size >= 0.95 * body.size
    ]
    rows = [box._replace(x0=box.x1 - body.width) for box in equations]
    obstacles = [
        obstacle for obstacle in (*_obstacles(layout, body), *rows) if region.distance(obstacle) >= -2
    ]
    labels = [b.box for b in layout.blocks if not is_running_text(b, body)]
    labels += [line.box for line in layout.page.sideways]
    texts = {b.box for b in layout.blocks if _is_note_or_heading(b, layout, body)}
    waiting = dict.fromkeys(labels, _LABEL_REACH) | {
        p: _PANEL_REACH if _is_large(p) else _LABEL_REACH for p in layout.pieces
    }
    # A legend may stand well to the side, so long as it is over the caption.
    row = Box(figure.box.x0, region.y0, figure.box.x1, region.y1)
    waiting |= {box: _PANEL_REACH for box in waiting if row.covers(box)}
    waiting |= dict.fromkeys(texts, -2)
    while near := [box for box, reach in waiting.items() if region.distance(box) < reach]:
        for box in sorted(near, key=region.distance):
            del waiting[box]
            grown = union([region, box])
            if grown == region or all(grown.distance(obstacle) >= -2 for obstacle in obstacles):
                region = grown
    # A frame, or a picture's blank margin, may take in the caption.
    caption = figure.box
    if (
        figure in layout.floats
        and region.distance(caption) < 4
        and caption.y0 > region.y0 + region.height / 2
        and caption.x_overlap(region) > 0.6 * region.width
    ):
        region = region._replace(y1=caption.y0 - 4)
    figure.region = layout.page, region
    layout.pieces = [piece for piece in layout.pieces if not region.covers(piece)]
    layout.take(block for block in layout.blocks if region.covers(block.box))


def _is_note_or_heading(block: TextBlock, layout: PageLayout, body: BodyStyle) -> bool:
    """Whether text near a figure is not one of its labels: small print, or a heading above a paragraph."""
    return len(block.words) > 25 or (
        len(block.words) > 0
        and block.size >= 0.9 * body.size
        and any(
            0 <= other.box.y0 - block.box.y1 < 2 * body.size
            and abs(other.box.x0 - block.box.x0) < 2 * body.size
            and is_running_text(other, body)
            for other in layout.blocks
        )
    )


def _pair_across_pages(layouts: list[PageLayout], body: BodyStyle) -> None:
    """Match a caption that has no figure with a figure on a neighbouring page, or on a plate at the end."""
    for index, layout in enumerate(layouts):
        for figure in layout.floats:
            if figure.is_table or figure.region or is_continuation(figure):
                continue
            for other in [*layouts[max(index - 1, 1) : index], *layouts[index + 1 :]]:
                pieces = [piece for piece in other.pieces if _is_large(piece)]
                is_near = abs(other.page.number - layout.page.number) == 1
                is_plate = not any(is_running_text(block, body) for block in other.blocks)
                if pieces and union(pieces).area > 0.04 * other.page.box.area and (is_near or is_plate):
                    _grow(figure, max(pieces, key=lambda piece: piece.area), other, body)
                    break
