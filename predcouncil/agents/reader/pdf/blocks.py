"""Group lines into blocks. A block is a paragraph, or the part of one that lies in one column."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from statistics import median_high

from predcouncil.agents.reader.pdf.geometry import Box, union
from predcouncil.agents.reader.pdf.lines import WORD, same_size
from predcouncil.agents.reader.pdf.pages import Page
from predcouncil.agents.reader.pdf.spans import Font, Line
from predcouncil.agents.reader.sections import CAPTION, REFERENCES, bare_heading, is_standard

_SENTENCE_END = re.compile(r"[.?!:][\"'”’)\]]*(?:\d{1,3}(?:[,–]\d{1,3})*)?$")


def ends_sentence(text: str) -> bool:
    return bool(_SENTENCE_END.search(text[-24:])) and not text.endswith(
        (" al.", "e.g.", "i.e.", "Fig.", "vs.")
    )


@dataclass(frozen=True, eq=False)
class TextBlock:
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
        return WORD.findall(self.text)

    @cached_property
    def outline(self) -> list[Box]:
        """Its box, or its lines' boxes if it wraps round something."""
        wraps = any(line.box.width < 0.7 * self.box.width for line in self.lines[:-1])
        return [line.box for line in self.lines] if wraps else [self.box]

    @cached_property
    def is_wordy(self) -> bool:
        """Whether it is mostly words, unlike an equation or a row of numbers."""
        return sum(map(len, self.words)) > 0.45 * (len(self.text) - self.text.count(" "))


@dataclass(frozen=True)
class BodyStyle:
    """The font, size and spacing of the paper's running text."""

    font: Font
    size: float
    leading: float  # from one baseline to the next, in font sizes
    width: float

    def has_size(self, block: TextBlock) -> bool:
        return same_size(block.size, self.size)


def body_style(pages: list[Page]) -> BodyStyle:
    """The commonest style of long lines, up to the references, which can outweigh a short paper's text."""
    lines = [line for page in pages for line in page.lines]
    end = next(
        (
            i
            for i, x in enumerate(lines)
            if i > 5 and len(x.text) < 40 and REFERENCES.fullmatch(bare_heading(x.text))
        ),
        len(lines),
    )
    styles: Counter[tuple[Font, float]] = Counter()
    for line in lines[:end]:
        styles[line.font, line.size] += min(len(line.text), 60) ** 2
    font, size = styles.most_common(1)[0][0]
    body = [line for line in lines[:end] if line.font == font and same_size(line.size, size)]
    columns = [
        sorted((x for x in page.lines if x.size == size), key=lambda x: x.box.x0 // 50) for page in pages
    ]
    pairs = (pair for column in columns for pair in pairwise(column) if pair[1].text[0].islower())
    steps = Counter(round((below.baseline - above.baseline) / size, 1) for above, below in pairs)
    leading = next((step for step, _ in steps.most_common() if 0.9 <= step <= 3.2), 1.3)
    widths = sorted(line.box.width for line in body)
    widths = [width for width in widths if width > 0.25 * widths[-1]] or widths
    return BodyStyle(font, size, leading, widths[len(widths) * 2 // 3])


def to_blocks(page: Page, body: BodyStyle) -> list[TextBlock]:
    """Group each line with the line above it on the page, whatever their order in the file."""
    stacks: list[list[Line]] = []
    within_reach: list[list[Line]] = []
    for line in sorted(page.lines, key=lambda line: line.baseline):
        within_reach = [s for s in within_reach if line.baseline - s[-1].baseline < 4 * s[-1].size]
        above = [s for s in within_reach if s[-1].box.x0 < line.box.x1 and line.box.x0 < s[-1].box.x1]
        stack = next(
            (s for s in sorted(above, key=lambda s: -s[-1].baseline) if _continues(s, line, body)), None
        )
        if stack is None:
            stack = []
            stacks.append(stack)
            within_reach.append(stack)
        stack.append(line)
    return [TextBlock(tuple(lines), page.number) for stack in stacks for lines in _paragraphs(stack)]


def _continues(stack: list[Line], line: Line, body: BodyStyle) -> bool:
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
    for last, line, below in zip(stack, stack[1:], [*stack[2:], None], strict=False):
        first_word = line.box.width * (len(line.text.partition(" ")[0]) + 2) / len(line.text)
        is_short = right - last.box.x1 > first_word + line.size
        if line.text.startswith(("• ", "▪ ", "● ")) or (is_short and line.text.startswith("- ")):
            is_new = True
        elif line.text[0].islower():
            is_new = False
        elif ends_sentence(last.text):
            is_indented = 0.6 < (line.box.x0 - last.box.x0) / line.size < 5
            changes_font = last.font != line.lead_font and (
                line.lead == len(line.text) or opens_caption(line)
            )
            is_new = is_short or is_indented or changes_font or _stands_alone(line, below, right)
        else:
            follows_heading = len(paragraphs[-1]) == 1 and _stands_alone(last, line, right)
            is_new = is_short and (follows_heading or opens_caption(line) or is_standard(line.text))
        if is_new:
            paragraphs.append([])
        paragraphs[-1].append(line)
    return paragraphs


def _stands_alone(line: Line, below: Line | None, right: float) -> bool:
    """Whether a line is a heading in the body's style: a few words, followed by the start of a sentence."""
    if right - line.box.x1 < 0.2 * (right - line.box.x0) or not below:
        return False
    is_name = line.text[0].isupper() and line.text[-1].isalnum() and not CAPTION.match(line.text)
    starts_text = len(below.text) > 25 and below.text[0].isupper() and below.font == line.font
    return (is_name and starts_text) or is_standard(line.text)


def opens_caption(line: Line) -> bool:
    """Whether "Figure 2" opens a caption here, and not a sentence such as "Figure 2 shows"."""
    label = CAPTION.match(line.text)
    if not label:
        return False
    rest = line.text[label.end() :]
    if re.match(r"\(?[Cc]ont(?:inued|\.)", rest) or not rest:
        return True
    return bool(label["stop"] or (label[0].endswith(" ") and re.match(r"[A-Z(]|a [A-Z]|[a-z]+[A-Z]", rest)))
