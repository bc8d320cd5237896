"""Join the fragments into which symbols and wide spaces break a line, but never across a column gutter."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace

from predcouncil.agents.reader.hyphens import SOFT_HYPHEN
from predcouncil.agents.reader.pdf.geometry import Box
from predcouncil.agents.reader.pdf.pages import Page
from predcouncil.agents.reader.pdf.spans import Line
from predcouncil.agents.reader.sections import CAPTION

# Maths fonts often give brackets as ð and Þ, and bars as letters.
WORD = re.compile(r"(?<![^\s(\[“‘\"/–—\d-])[^\W\d_ðÞ]{3,}+(?![ðÞ])")
_LIST_MARK = re.compile(r"[•▪◦●■–*·-]|\(?(?:\d{1,2}(?:\.\d{1,2})*|[a-zA-H]|[ivxIVX]{1,4})[.)]?")
# In font sizes.
_WORD_SPACE, _WIDE_SPACE = 0.7, 3


def same_size(one: float, other: float) -> bool:
    return abs(one - other) <= 0.045 * max(one, other)


def whole_lines(page: Page) -> Page:
    # Bold is sometimes faked by printing twice.
    pieces = {(x.text, round(x.box.x0 / 2), round(x.baseline / 2)): x for x in _with_drop_caps(page.lines)}
    lines = _merged(list(pieces.values()), _touches)
    ends = Counter(round(line.box.x1) for line in lines if len(line.text) > 25)
    margins = [x for x, count in ends.items() if count >= 3]
    # A fragment that ends at a column's right margin, such as an equation number, is not a label.
    lines = _merged(lines, lambda a, b: _is_labelled(a, b) and all(abs(a.box.x1 - x) > 2 for x in margins))
    gutters = _Gutters(lines)
    lines = _merged(lines, lambda a, b: _is_spaced(a, b) and not gutters.part(a, b))
    spans = [line for line in lines if len(line.text) > 20]
    lines = _merged(lines, lambda a, b: not gutters.part_columns(a, b) and _is_bridged(a, b, spans))
    return replace(page, lines=sorted(lines, key=lambda line: line.baseline))


class _Gutters:
    """Where the columns of the page, or of a table, begin and end."""

    def __init__(self, lines: list[Line]) -> None:
        self._lines = lines
        self._starts = [line.box.x0 for line in lines]
        long = [line.box for line in lines if len(line.text) > 25]
        edges = Counter(round(x) for box in long for x in (box.x0, box.x1 + 2))
        self._edges = [x for x, count in edges.items() if count >= max(3, 0.1 * len(long))]

    def part_columns(self, line: Line, piece: Line) -> bool:
        return any(line.box.x1 < edge <= piece.box.x0 + 1 for edge in self._edges)

    def part(self, line: Line, piece: Line) -> bool:
        if self.part_columns(line, piece):
            return True
        left, right = line.box.x1, piece.box.x0 + 1
        between = self._lines[bisect_right(self._starts, left) : bisect_right(self._starts, right)]
        near = Counter(round(x.box.x0) for x in between if abs(x.baseline - line.baseline) < 5 * line.size)
        return max(near.values(), default=0) >= 3


def _merged(pieces: list[Line], runs_on: Callable[[Line, Line], bool]) -> list[Line]:
    """Merge fragments from left to right, each into the line at its height that it continues."""
    lines: list[Line] = []
    levels: defaultdict[int, list[int]] = defaultdict(list)
    for piece in sorted(pieces, key=lambda piece: piece.box.x0):
        y = piece.baseline
        level = round(y / 8)
        near = (*levels[level - 1], *levels[level], *levels[level + 1])
        before = [
            i
            for i in near
            if abs(y - lines[i].baseline) < 0.6 * max(piece.size, lines[i].size) and runs_on(lines[i], piece)
        ]
        if before:
            index = max(before, key=lambda i: lines[i].box.x1 - 5 * abs(lines[i].baseline - y))
            lines[index] = _joined(lines[index], piece)
        else:
            levels[level].append(len(lines))
            lines.append(piece)
    return lines


def _gap(line: Line, piece: Line) -> float:
    return (piece.box.x0 - line.box.x1) / min(line.size, piece.size)


def _touches(line: Line, piece: Line) -> bool:
    gap = _gap(line, piece)
    if gap >= _WORD_SPACE or (len(line.text) == 1 and CAPTION.match(piece.text)):  # an arrow to the figure
        return False
    return gap > -2 or min(len(line.text), len(piece.text)) < 20 or same_size(line.size, piece.size)


def _is_spaced(line: Line, piece: Line) -> bool:
    """Whether the gap is that between words of a justified line, and not between cells of a table."""
    gap = _gap(line, piece)
    if not _WORD_SPACE <= gap < _WIDE_SPACE or not (same_size(line.size, piece.size) or len(piece.text) < 3):
        return False
    return len(line.text) > 20 or bool(WORD.search(line.text) and (gap < 1.3 or piece.text[0].islower()))


def _is_labelled(line: Line, piece: Line) -> bool:
    """After a bullet, a section number or "Figure 2", text may be set off at a tab."""
    is_label = len(line.text) < 30 and (_LIST_MARK.fullmatch(line.text) or CAPTION.fullmatch(line.text))
    return bool(is_label and _WORD_SPACE <= _gap(line, piece) < _WIDE_SPACE and WORD.search(piece.text))


def _is_bridged(line: Line, piece: Line, spans: list[Line]) -> bool:
    """Whether a line just above or below runs across the space between the two."""
    return (
        same_size(line.size, piece.size)
        and _gap(line, piece) < 12
        and any(
            span.box.x0 < line.box.x0 + 2 * line.size
            and span.box.x1 > piece.box.x1 - line.size
            and 0.8 < abs(span.baseline - line.baseline) / line.size < 1.6
            and same_size(span.size, line.size)
            for span in spans
        )
    )


def _joined(line: Line, piece: Line) -> Line:
    if piece.box.x1 < line.box.x1 - line.size and not WORD.search(piece.text):
        return line  # a formula's brackets or accents, drawn over the line
    main = max(line, piece, key=lambda part: len(part.text))
    space = " " if piece.box.x0 - line.box.x1 > 0.12 * main.size else ""
    text = line.text.removesuffix(SOFT_HYPHEN) + space + piece.text
    box = Box(line.box.x0, main.box.y0, max(line.box.x1, piece.box.x1), main.box.y1)
    lead_font = piece.lead_font if _LIST_MARK.fullmatch(line.text) else line.lead_font
    goes_on = line.lead == len(line.text) and piece.lead_font == lead_font
    lead = len(text) - len(piece.text) + piece.lead if goes_on else line.lead
    return replace(main, text=text, box=box, lead_font=lead_font, lead=lead, raised=line.raised)


def _with_drop_caps(lines: list[Line]) -> list[Line]:
    """Join each drop cap to the first of the lines beside it."""
    for cap in [line for line in lines if len(line.text) == 1 and line.text.isupper() and line.size > 16]:
        beside = [
            line
            for line in lines
            if len(line.text) > 15
            and line.size < cap.size / 1.8
            and cap.box.x0 < line.box.x0 < cap.box.x1 + line.size
            and cap.box.y0 + line.size / 2 < line.baseline < cap.box.y1
        ]
        if len(beside) > 1:
            top = min(beside, key=lambda line: line.baseline)
            whole = replace(top, text=cap.text + top.text, lead=top.lead + 1)
            lines = [whole if line is top else line for line in lines if line is not cap]
    return lines
