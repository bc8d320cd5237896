"""Puts a page's blocks in reading order, by cutting it into columns and bands."""

from collections.abc import Callable
from itertools import pairwise

from predcouncil.agents.reader.pdf.blocks import TextBlock, ends_sentence
from predcouncil.agents.reader.pdf.geometry import Box
from predcouncil.agents.reader.sections import REFERENCES, bare_heading


def reading_order(blocks: list[TextBlock], floats: list[Box]) -> list[TextBlock]:
    """Sort blocks into reading order. Each column is read to its end unless something spans the columns."""
    for heading in blocks:
        if (
            len(heading.text) < 40
            and REFERENCES.fullmatch(bare_heading(heading.text))
            and _starts_band(heading, blocks)
        ):
            return _in_two_bands(blocks, heading.box.y0)
    # Columns may run on past a wide figure or start afresh under it. Only their sentences tell which.
    spanning = [box for box in floats if not any(block.box.y_overlap(box) > 0 for block in blocks)]
    return min(
        [_ordered(blocks), *(_in_two_bands(blocks, box.y0) for box in spanning)], key=_broken_sentences
    )


def _in_two_bands(blocks: list[TextBlock], y: float) -> list[TextBlock]:
    return _ordered([b for b in blocks if b.box.y1 <= y]) + _ordered([b for b in blocks if b.box.y1 > y])


def _broken_sentences(blocks: list[TextBlock]) -> int:
    prose = [block for block in blocks if len(block.words) > 3]
    return sum(ends_sentence(first.text) == second.text[0].islower() for first, second in pairwise(prose))


def _starts_band(heading: TextBlock, blocks: list[TextBlock]) -> bool:
    """Whether the references start under columns of text that were evened out to make room."""
    level = heading.box.y0 - 4
    if any(block.box.y0 < level < block.box.y1 for block in blocks):
        return False
    below = [
        block for block in blocks if block.box.y0 > heading.box.y1 and block.box.x_overlap(heading.box) > 0
    ]
    if not below:
        return False
    entry = min(below, key=lambda block: block.box.y0)
    beside = [block for block in blocks if block.box.x0 > entry.box.x1 and block.box.y1 <= level]
    return not any(block.font == entry.font and block.size == entry.size for block in beside)


def _ordered(blocks: list[TextBlock]) -> list[TextBlock]:
    if len(blocks) < 2:
        return blocks
    groups = _columns(blocks)
    if len(groups) == 1:
        groups = _bands(blocks)
    if len(groups) == 1:
        return _split_at_widest(blocks)
    return [block for group in groups for block in _ordered(group)]


def _split(
    blocks: list[TextBlock], extent: Callable[[TextBlock], tuple[float, float]]
) -> list[list[TextBlock]]:
    groups: list[list[TextBlock]] = []
    reach = float("-inf")
    for block in sorted(blocks, key=extent):
        start, end = extent(block)
        if start > reach:
            groups.append([])
        groups[-1].append(block)
        reach = max(reach, end)
    return groups


def _columns(blocks: list[TextBlock]) -> list[list[TextBlock]]:
    return _split(blocks, lambda block: (block.box.x0, block.box.x1))


def _bands(blocks: list[TextBlock]) -> list[list[TextBlock]]:
    """Horizontal strips, rejoined where a gutter runs on through them."""
    bands: list[list[TextBlock]] = []
    for strip in _split(blocks, lambda block: (block.box.y0, block.box.y1)):
        if bands and len(_columns(bands[-1] + strip)) > 1:
            bands[-1] += strip
        elif bands and _is_heading_apart(bands[-1]):
            bands += [[bands[-1].pop()], strip]
        else:
            bands.append(strip)
    return bands


def _is_heading_apart(band: list[TextBlock]) -> bool:
    """Whether the band ends in a single line below all its columns, which is a heading for what follows."""
    *others, last = band
    is_below = bool(others) and all(block.box.y1 < last.box.y0 - last.size for block in others)
    return is_below and len(last.lines) == 1 and not ends_sentence(last.text)


def _split_at_widest(blocks: list[TextBlock]) -> list[TextBlock]:
    """Order blocks that no straight cut separates, such as text around a figure, by the widest block."""
    widest = max(blocks, key=lambda block: block.box.width)
    before = [block for block in blocks if block.box.y0 < widest.box.y0]
    after = [block for block in blocks if block.box.y0 >= widest.box.y0 and block is not widest]
    return [*_ordered(before), widest, *_ordered(after)]
