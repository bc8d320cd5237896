"""Remove running headers and footers, page and line numbers, stamps and logos."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from predcouncil.agents.reader.pdf.geometry import Box
from predcouncil.agents.reader.pdf.pages import Page
from predcouncil.agents.reader.pdf.spans import Line

_MARGIN = 0.12
_PAGE_NUMBER = re.compile(r"(?:page )?[–-]? ?\d{1,4}(?: ?(?:of|/) ?\d+)? ?[–-]?", re.I)
_FLOAT_LABEL = re.compile(r"(?:fig(?:ure)?|table)\b", re.I)


def strip_headers_footers(pages: list[Page]) -> tuple[list[Page], list[str]]:
    """Return the pages without headers and footers, and the removed text, which may have the DOI and year."""
    places = defaultdict(list)
    for page in pages:
        for line in page.lines:
            if _in_margin(line.box, page):
                places[_pattern(line)].append((page.number, line.baseline - page.box.y0))
    logos = Counter(key for p in pages for key in {_rounded(g) for g in p.graphics if _in_margin(g, p)})
    stamps = Counter(key for page in pages for key in {_rounded(line.box) for line in page.sideways})
    # Left and right pages may differ, and so may the first.
    least = 2 if len(pages) <= 6 else 3

    def recurs(line: Line, page: Page) -> bool:
        if not _in_margin(line.box, page) or _FLOAT_LABEL.match(line.text):
            return False
        height = line.baseline - page.box.y0
        repeats = {number for number, y in places[_pattern(line)] if abs(y - height) < 4}
        return len(repeats) >= least or _is_lone_page_number(line, page)

    stripped, removed = [], []
    for page in pages:
        recurring = [line for line in page.lines if recurs(line, page)]
        running = {id(line): line.text for line in _apart_from_text(recurring, page)}
        removed += [*running.values(), *(line.text for line in page.sideways if len(line.text) > 30)]
        stripped.append(
            replace(
                page,
                lines=[line for line in page.lines if id(line) not in running],
                sideways=[line for line in page.sideways if stamps[_rounded(line.box)] < least],
                graphics=[g for g in page.graphics if not _in_margin(g, page) or logos[_rounded(g)] < least],
            )
        )
    return stripped, removed


def _apart_from_text(recurring: list[Line], page: Page) -> list[Line]:
    """Keep only the recurring lines that stand apart. A line of a paragraph may recur by chance."""
    ids = set(map(id, recurring))
    text = [line for line in page.lines if id(line) not in ids]
    apart = []
    for line in sorted(recurring, key=lambda line: abs(2 * line.baseline - page.box.y0 - page.box.y1)):
        alike = (other.box for other in text if other.size == line.size and other.font == line.font)
        if any(box.x_overlap(line.box) > 0 and box.distance(line.box) < 0.5 * line.size for box in alike):
            text.append(line)
        else:
            apart.append(line)
    return apart


def _in_margin(box: Box, page: Page) -> bool:
    _, top, _, bottom = page.box
    margin = _MARGIN * (bottom - top)
    return box.y1 < top + margin or box.y0 > bottom - margin


def _pattern(line: Line) -> str:
    return re.sub(r"\d+", "0", line.text.replace(" ", ""))


def _rounded(box: Box) -> tuple[int, ...]:
    return tuple(map(round, box))


def _is_lone_page_number(line: Line, page: Page) -> bool:
    return bool(_PAGE_NUMBER.fullmatch(line.text)) and (
        all(other.baseline <= line.baseline + 2 for other in page.lines)
        or all(other.baseline >= line.baseline - 2 for other in page.lines)
    )


def without_line_numbers(pages: list[Page]) -> list[Page]:
    """Remove line numbers. On a page with too few to detect, use their position on the other pages."""
    edges = {round(x) for page in pages for line in _line_numbers(page) for x in (line.box.x0, line.box.x1)}

    def is_number(line: Line) -> bool:
        return line.text.isdecimal() and {round(line.box.x0), round(line.box.x1)} <= edges

    return [replace(page, lines=[line for line in page.lines if not is_number(line)]) for page in pages]


def _line_numbers(page: Page) -> Iterator[Line]:
    """Find line numbers: they increase down a margin that no text crosses, unlike numbers in a table."""
    numbers = [line for line in page.lines if line.text.isdecimal() and len(line.text) < 6]
    if len(numbers) < 5:
        return
    words = [line.box for line in page.lines if len(line.text) > 5 and not _in_margin(line.box, page)]
    left = min((box.x0 for box in words), default=page.box.x0)
    right = max((box.x1 for box in words), default=page.box.x1)
    for margin in ([n for n in numbers if n.box.x1 <= left], [n for n in numbers if n.box.x0 >= right]):
        values = [int(line.text) for line in sorted(margin, key=lambda line: line.baseline)]
        steps = sum(later - earlier in (1, 5) for earlier, later in pairwise(values))
        if steps >= max(4, 0.6 * len(values)):
            yield from margin
