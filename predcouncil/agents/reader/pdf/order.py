"""Stage 5: puts a page's blocks in reading order, by cutting it into columns and bands."""

from collections.abc import Callable

from predcouncil.agents.reader.pdf.blocks import Block, Body
from predcouncil.agents.reader.sections import REFERENCES, bare


def reading_order(blocks: list[Block], body: Body) -> list[Block]:
    """Columns are read to their foot, unless something spans them."""
    for heading in blocks:
        if REFERENCES.fullmatch(bare(heading.text)) and _starts_band(heading, blocks, body):
            above = [block for block in blocks if block.box.y1 <= heading.box.y0]
            return _ordered(above) + _ordered([block for block in blocks if block not in above])
    return _ordered(blocks)


def _starts_band(heading: Block, blocks: list[Block], body: Body) -> bool:
    """Whether references in small type start under columns of text that were evened out to make room."""
    beside = [b for b in blocks if b.box.x0 > heading.box.x0 + body.width / 2 and len(b.words) > 8]
    above = [b for b in beside if b.box.y1 <= heading.box.y0]
    below = [b for b in blocks if b.box.y0 > heading.box.y0 and len(b.words) > 4]
    return (
        bool(above and below)
        and not any(same.size == below[0].size for same in above[:1])
        and not any(b.box.y0 < heading.box.y0 - 4 < b.box.y1 for b in blocks)
    )


def _ordered(blocks: list[Block]) -> list[Block]:
    if len(blocks) < 2:
        return blocks
    groups = _columns(blocks)
    if len(groups) == 1:
        groups = _bands(blocks)
    if len(groups) == 1:
        return _untangled(blocks)
    return [block for group in groups for block in _ordered(group)]


def _split(blocks: list[Block], extent: Callable[[Block], tuple[float, float]]) -> list[list[Block]]:
    groups: list[list[Block]] = []
    reach = float("-inf")
    for block in sorted(blocks, key=extent):
        start, end = extent(block)
        if start > reach:
            groups.append([])
        groups[-1].append(block)
        reach = max(reach, end)
    return groups


def _columns(blocks: list[Block]) -> list[list[Block]]:
    return _split(blocks, lambda block: (block.box.x0, block.box.x1))


def _bands(blocks: list[Block]) -> list[list[Block]]:
    """Horizontal strips, rejoined where a gutter runs on through them."""
    bands: list[list[Block]] = []
    for strip in _split(blocks, lambda block: (block.box.y0, block.box.y1)):
        if bands and len(_columns(bands[-1] + strip)) > 1:
            bands[-1] += strip
        else:
            bands.append(strip)
    return bands


def _untangled(blocks: list[Block]) -> list[Block]:
    """No straight cut parts text that wraps round a figure. The widest block is the one in the way."""
    widest = max(blocks, key=lambda block: block.box.width)
    before = [block for block in blocks if block.box.y0 < widest.box.y0]
    after = [block for block in blocks if block.box.y0 >= widest.box.y0 and block is not widest]
    return [*_ordered(before), widest, *_ordered(after)]
