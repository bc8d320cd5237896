"""Stage 3: gathers lines into blocks, each a paragraph or as much of one as its column holds."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from statistics import median_high

from predcouncil.agents.reader.hyphens import SOFT_HYPHEN
from predcouncil.agents.reader.pdf.geometry import Box, union
from predcouncil.agents.reader.pdf.pages import Font, Line, Page
from predcouncil.agents.reader.sections import REFERENCES, bare, is_standard

CAPTION = re.compile(
    r"(?P<name>(?:(?:Supplementa(?:ry|l)|Extended Data|Appendix(?: \d+)?)[ —-]+)?(?i:fig(?:ure|\.)?|table))\.? ?"
    r"(?P<number>[A-Z]?\.?\d+(?:\.\d+)?(?:[—–-]figure supplement \d+)?|[IVX]+\b)"
    r"(?P<stop> ?[.:|—–](?!\d)| -)?\s*"
)
_SENTENCE_END = re.compile(r"[.?!:][\"'”’)\]]*(?:\d{1,3}(?:[,–]\d{1,3})*)?$")
_LIST_MARK = re.compile(r"[•▪◦●■–*·-]|\(?(?:\d{1,2}(?:\.\d{1,2})*|[a-zA-H]|[ivxIVX]{1,4})[.)]?")
# Maths fonts often give brackets as ð and Þ, and bars as letters.
_WORD = re.compile(r"(?<![^\s(\[“‘\"/–—\d-])[^\W\d_ðÞ]{3,}+(?![ðÞ])")


def ends_sentence(text: str) -> bool:
    return bool(_SENTENCE_END.search(text[-24:])) and not text.endswith(
        (" al.", "e.g.", "i.e.", "Fig.", "vs.")
    )


@dataclass(frozen=True, eq=False)
class Block:
    lines: tuple[Line, ...]
    page: int

    @cached_property
    def box(self) -> Box:
        return union(line.box for line in self.lines)

    @cached_property
    def text(self) -> str:
        """With line-end hyphens as they are."""
        return " ".join(line.text for line in self.lines)

    @cached_property
    def size(self) -> float:
        return median_high(line.size for line in self.lines)

    @cached_property
    def font(self) -> Font:
        fonts: Counter[Font] = Counter()
        for line in self.lines:
            fonts[line.font] += len(line.text)
        return fonts.most_common(1)[0][0]

    @cached_property
    def words(self) -> list[str]:
        return _WORD.findall(self.text)

    @cached_property
    def outline(self) -> list[Box]:
        """Its box, or its lines' boxes if it wraps round something."""
        wraps = any(line.box.width < 0.7 * self.box.width for line in self.lines[:-1])
        return [line.box for line in self.lines] if wraps else [self.box]

    @cached_property
    def is_wordy(self) -> bool:
        """Unlike an equation, or a row of numbers."""
        return sum(map(len, self.words)) > 0.45 * (len(self.text) - self.text.count(" "))


@dataclass(frozen=True)
class Body:
    """How the paper's running text is set."""

    font: Font
    size: float
    leading: float  # from one baseline to the next, in font sizes
    width: float

    def has_size(self, block: Block) -> bool:
        return same_size(block.size, self.size)


def same_size(one: float, other: float) -> bool:
    return abs(one - other) <= 0.045 * max(one, other)


def whole_lines(page: Page) -> Page:
    """Joins the pieces into which symbols and wide spaces break a line, but not across a column's edge."""
    starts = Counter(round(line.box.x0) for line in page.lines)
    edges = [x for x, count in starts.items() if count >= 4]
    lines: list[Line] = []
    by_height: defaultdict[int, list[int]] = defaultdict(list)
    # Bold is sometimes faked by printing twice.
    pieces = {
        (x.text, round(x.box.x0 / 2), round(x.baseline / 2)): x for x in _with_drop_caps(page.lines)
    }.values()
    for piece in sorted(pieces, key=lambda piece: piece.box.x0):
        height = round(piece.baseline / 8)
        near = [i for h in (height - 1, height, height + 1) for i in by_height[h]]
        before = [i for i in near if _runs_on(lines[i], piece, edges)]
        if before:
            index = min(before, key=lambda i: abs(lines[i].baseline - piece.baseline))
            lines[index] = _joined(lines[index], piece)
        else:
            by_height[height].append(len(lines))
            lines.append(piece)
    return replace(page, lines=sorted(lines, key=lambda line: line.baseline))


def _with_drop_caps(lines: list[Line]) -> list[Line]:
    """Gives a large initial back to the first of the lines that it stands beside."""
    for cap in [line for line in lines if len(line.text) == 1 and line.text.isupper() and line.size > 16]:
        beside = [
            x
            for x in lines
            if len(x.text) > 15
            and x.size < cap.size / 1.8
            and x.box.distance(cap.box) < x.size
            and x.box.x0 > cap.box.x0
            and x.baseline > cap.box.y0 + x.size / 2
        ]
        if len(beside) > 1:
            top = min(beside, key=lambda line: line.baseline)
            whole = replace(top, text=cap.text + top.text, lead=top.lead + 1)
            lines = [whole if line is top else line for line in lines if line is not cap]
    return lines


def _runs_on(line: Line, piece: Line, edges: list[int]) -> bool:
    if abs(piece.baseline - line.baseline) > 0.6 * max(line.size, piece.size):
        return False
    gap = (piece.box.x0 - line.box.x1) / min(line.size, piece.size)
    if gap > 3 or (len(line.text) == 1 and CAPTION.match(piece.text)):  # an arrow to the figure's page
        return False
    if gap < 0.7:
        return gap > -2 or min(len(line.text), len(piece.text)) < 20 or same_size(line.size, piece.size)
    if not same_size(line.size, piece.size) and not min(len(line.text), len(piece.text)) < 3:
        return False
    if _LIST_MARK.fullmatch(line.text) or CAPTION.fullmatch(line.text):
        return bool(_WORD.search(piece.text))
    is_text = len(line.text) > 20 or bool(_WORD.search(line.text) and piece.text[0].islower())
    return is_text and gap < 2.5 and not any(line.box.x1 < edge <= piece.box.x0 + 1 for edge in edges)


def _joined(line: Line, piece: Line) -> Line:
    if piece.box.x1 < line.box.x1 - line.size and not _WORD.search(piece.text):
        return line  # a formula's brackets or accents, drawn over the line
    main = max(line, piece, key=lambda part: len(part.text))
    text = (
        line.text.removesuffix(SOFT_HYPHEN)
        + (" " if piece.box.x0 - line.box.x1 > 0.12 * main.size else "")
        + piece.text
    )
    box = Box(line.box.x0, main.box.y0, max(line.box.x1, piece.box.x1), main.box.y1)
    lead_font = piece.lead_font if _LIST_MARK.fullmatch(line.text) else line.lead_font
    goes_on = line.lead == len(line.text) and piece.lead_font == lead_font
    lead = len(text) - len(piece.text) + piece.lead if goes_on else line.lead
    return replace(main, text=text, box=box, lead_font=lead_font, lead=lead, raised=line.raised)


def body_style(pages: list[Page]) -> Body:
    """The commonest style of long lines, up to the references, which can outweigh a short paper's text."""
    lines = [line for page in pages for line in page.lines]
    end = next((i for i, x in enumerate(lines) if i > 5 and REFERENCES.fullmatch(bare(x.text))), len(lines))
    styles: Counter[tuple[Font, float]] = Counter()
    for line in lines[:end]:
        styles[line.font, line.size] += min(len(line.text), 60) ** 2
    font, size = styles.most_common(1)[0][0]
    body = [line for line in lines[:end] if line.font == font and same_size(line.size, size)]
    steps = Counter(
        round((b.baseline - a.baseline) / size, 1) for a, b in pairwise(body) if not ends_sentence(a.text)
    )
    leading = next((step for step, _ in steps.most_common() if 0.9 <= step <= 3.2), 1.3)
    return Body(font, size, leading, sorted(line.box.width for line in body)[len(body) * 2 // 3])


def to_blocks(page: Page, body: Body) -> list[Block]:
    """Each line goes under the line above it, wherever the two stand in the file."""
    stacks: list[list[Line]] = []
    within_reach: list[list[Line]] = []
    for line in sorted(page.lines, key=lambda line: line.baseline):
        within_reach = [s for s in within_reach if line.baseline - s[-1].baseline < 4 * s[-1].size]
        if split := next((s for s in within_reach if _is_bridged(s, line, body)), None):
            split[-1] = _joined(*sorted((split[-1], line), key=lambda part: part.box.x0))
            continue
        above = [s for s in within_reach if s[-1].box.x0 < line.box.x1 and line.box.x0 < s[-1].box.x1]
        stack = next(
            (s for s in sorted(above, key=lambda s: -s[-1].baseline) if _continues(s, line, body)), None
        )
        if stack is None:
            stack = []
            stacks.append(stack)
            within_reach.append(stack)
        stack.append(line)
    return [Block(tuple(lines), page.number) for stack in stacks for lines in _paragraphs(stack)]


def _is_bridged(stack: list[Line], line: Line, body: Body) -> bool:
    """Whether this is more of the stack's last line, set off by a space that the line above spans."""
    if len(stack) < 2 or abs(line.baseline - stack[-1].baseline) > 0.3 * line.size:
        return False
    above = stack[-2]
    return (
        same_size(above.size, body.size)
        and len(above.text) > 25
        and above.box.x_overlap(line.box) > 0.9 * line.box.width
    )


def _continues(stack: list[Line], line: Line, body: Body) -> bool:
    last = stack[-1]
    step = (line.baseline - last.baseline) / line.size
    # A run-in heading or a formula may outweigh the text on its line.
    is_mixed = (line.text[0].islower() and not ends_sentence(last.text)) or (
        last.lead_font.bold and last.lead < len(last.text) - 2
    )
    if step < 0.6 or not (
        same_size(last.size, line.size) or (is_mixed and 0.85 < last.size / line.size < 1.18)
    ):
        return False
    # Tall symbols push lines apart, so an unfinished sentence gets more room.
    slack = 0.45 if line.text[0].islower() and not ends_sentence(last.text) else 0.25
    return step <= max(body.leading, 1.35 if line.font != body.font else 1.15) + slack


def _paragraphs(stack: list[Line]) -> list[list[Line]]:
    right = max(line.box.x1 for line in stack)
    paragraphs = [[stack[0]]]
    for last, line in pairwise(stack):
        first_word = line.box.width * (len(line.text.split()[0]) + 2) / len(line.text)
        is_short = right - last.box.x1 > first_word + line.size
        is_indented = 0.6 < (line.box.x0 - last.box.x0) / line.size < 5
        is_new = ends_sentence(last.text) and (is_short or is_indented) and not line.text[0].islower()
        is_caption = (
            is_short or (ends_sentence(last.text) and last.font != line.lead_font)
        ) and opens_caption(line)
        stands_alone = (is_short and len(paragraphs[-1]) == 1 and is_standard(last.text)) or (
            line.text[0].isupper() and is_standard(line.text) and ends_sentence(last.text)
        )
        if is_new or stands_alone or is_caption:
            paragraphs.append([])
        paragraphs[-1].append(line)
    return paragraphs


def opens_caption(line: Line) -> bool:
    """Whether "Figure 2" opens a caption here, and not a sentence such as "Figure 2 shows"."""
    label = CAPTION.match(line.text)
    if not label:
        return False
    rest = line.text[label.end() :]
    if re.match(r"\(?[Cc]ont(?:inued|\.)", rest) or not rest:
        return True
    return bool(label["stop"] or (label[0].endswith(" ") and re.match(r"[A-Z(]|a [A-Z]|[a-z]+[A-Z]", rest)))
