"""Turn blocks into headings and paragraphs, rejoining those split by columns, pages and floats."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from predcouncil.agents.reader.document import EQUATION, Heading, Paragraph, Part
from predcouncil.agents.reader.front_matter import is_prose, is_publisher_notice
from predcouncil.agents.reader.hyphens import SOFT_HYPHEN, Dehyphenator
from predcouncil.agents.reader.pdf.blocks import BodyStyle, TextBlock, ends_sentence
from predcouncil.agents.reader.pdf.headings import (
    HeadingStyle,
    could_be_heading,
    heading_style,
    levels,
    split_lead,
)
from predcouncil.agents.reader.pdf.lines import same_size
from predcouncil.agents.reader.sections import ABSTRACT, REFERENCES, bare_heading, is_boilerplate, is_standard

_NAME = r"(?:[A-Z][\w'’-]+,? (?:[A-Z]\.?[ -]?){1,3}|(?:[A-Z]\.[ -]?){1,3}[A-Z][\w'’-]+)"
# For a list with no heading. One name alone proves nothing: "In MT, ..." looks like one.
_REFERENCE = re.compile(
    rf"(?:\[?\d{{1,3}}[.\]]? ?{_NAME}(?:[,(&]| ?et al)|{_NAME}[,;]? (?:and |& )?{_NAME}[,.( ])"
    r".*\b(?:19|20)\d\d"
)
_MOST_ABSTRACT_WORDS = 500


@dataclass
class _OpenParagraph:
    """A paragraph that is being assembled. None stands for a displayed equation."""

    blocks: list[TextBlock | None]
    last: TextBlock
    is_dropped: bool = False


@dataclass(frozen=True)
class _HeadingBlock:
    block: TextBlock
    style: HeadingStyle


@dataclass
class _ParagraphBuilder:
    body: BodyStyle
    items: list[_OpenParagraph | _HeadingBlock | Paragraph] = field(default_factory=list)
    runs: list[_OpenParagraph] = field(default_factory=list)  # since the last heading
    styles: list[HeadingStyle] = field(default_factory=list)
    in_references: bool = False
    abstract_page: int = 0  # while in the abstract

    def add(self, block: TextBlock, following: Sequence[TextBlock]) -> None:
        if self.in_references and block.size < 0.85 * self.body.size:
            return
        if self._is_cut_off(block) or not self._add_heading(block, following):
            self._add_text(block)

    def _is_cut_off(self, block: TextBlock) -> bool:
        """Whether the block is plain text that continues an unfinished sentence."""
        run = self._open_run(block)
        is_plain = block.font == self.body.font and self.body.has_size(block) and not is_standard(block.text)
        return bool(
            run
            and is_plain
            and block.lines[0].lead_font == block.font
            and _is_unfinished(run.last, self.body)
        )

    def _add_heading(self, block: TextBlock, following: Sequence[TextBlock]) -> bool:
        head, rest, is_run_in = split_lead(block, self.body) or (block, None, False)
        style = heading_style(head, self.body, run_in=is_run_in)
        if rest and is_boilerplate(head.text) and (is_run_in or not is_standard(head.text)):
            self._start(rest).is_dropped = True
            return True
        if is_run_in and self.abstract_page and head.page <= self.abstract_page + 1:
            return False  # the labels of a structured abstract
        if self.in_references and (is_run_in or style.is_italic) and style not in self.styles:
            return False  # such as the end of "Nat. Methods"
        if not is_standard(head.text) and not is_boilerplate(head.text):
            is_known = style in self.styles and not is_run_in and style.font != self.body.font.name
            if self.in_references and not is_known and head.size <= 1.045 * self.body.size:
                return False
            if not _leads_to_text(head, [rest, *following] if rest else following, style, self.body):
                return False
        if not is_run_in and not could_be_heading(head, self.body):
            return False
        self.items.append(_HeadingBlock(head, style))
        self.styles.append(style)
        self.runs = []
        self.in_references = bool(REFERENCES.fullmatch(bare_heading(head.text)))
        self.abstract_page = head.page if bare_heading(head.text).lower() == "abstract" else 0
        if rest and is_run_in:
            self._start(rest)
        elif rest:
            self.add(rest, following)
        return True

    def _add_text(self, block: TextBlock) -> None:
        if self.in_references or is_publisher_notice(block.text) or _is_reference(block, self.body):
            return
        run = self._open_run(block)
        is_wanted = run is not None and not ends_sentence(run.last.text)
        if _is_equation(block, run.last if run and is_wanted else None, self.body):
            last = self.runs[-1].blocks[-1] if self.runs else None
            if (
                last
                and len(block.text) > 2
                and (last.page != block.page or not last.box.covers(block.box, 0.5))
            ):
                self.runs[-1].blocks.append(None)
        elif not self.body.has_size(block) and self._is_aside(block, run):
            return
        elif run and self._goes_on(run, block):
            run.blocks.append(block)
            run.last = block
        else:
            is_dropped = bool(run and run.is_dropped and run.last.font == block.font != self.body.font)
            self._start(block).is_dropped = is_dropped

    def _goes_on(self, run: _OpenParagraph, block: TextBlock) -> bool:
        if block.text[0].islower():
            return block.font == run.last.font or not ends_sentence(run.last.text)
        return (
            run.blocks[-1] is not None and block.text[0] not in "•▪●" and _is_unfinished(run.last, self.body)
        )

    def _is_aside(self, block: TextBlock, run: _OpenParagraph | None) -> bool:
        """Whether the block is small print outside the running text, such as an address or a stray label."""
        first = next((other for other in self.runs if not other.is_dropped and "." in other.last.text), None)
        if first is None:
            return block.box.width < 0.3 * self.body.width and not ends_sentence(block.text)
        if run and (run is first or run.last.page == block.page):
            return block.box.width < 0.5 * self.body.width and not ends_sentence(block.text)
        return block.box.width < 0.6 * self.body.width or block.page == 1 or not is_prose(block.text)

    def _open_run(self, block: TextBlock) -> _OpenParagraph | None:
        """The latest paragraph of this size. A footnote or a box may have come between."""
        alike = [run for run in self.runs[-12:] if same_size(run.last.size, block.size)][::-1]
        is_body = block.font == self.body.font
        return next(
            (run for run in alike if not (run.is_dropped and is_body and run.last.font != block.font)), None
        )

    def _start(self, block: TextBlock) -> _OpenParagraph:
        run = _OpenParagraph([block], block)
        self.items.append(run)
        self.runs.append(run)
        return run


def to_parts(stream: Sequence[TextBlock | Paragraph], body: BodyStyle, hyphens: Dehyphenator) -> list[Part]:
    """`stream` is the text's blocks in reading order, with each page's floats after them."""
    flow = _ParagraphBuilder(body)
    for index, item in enumerate(stream):
        if isinstance(item, Paragraph):
            flow.items.append(item)
        else:
            flow.add(item, [block for block in stream[index + 1 : index + 8] if isinstance(block, TextBlock)])
    level = levels(flow.styles)
    parts: list[Part] = []
    for entry, opens in zip(flow.items, _implied_headings(flow.items, body), strict=True):
        parts += [Heading(opens, 1)] if opens else []
        if isinstance(entry, _HeadingBlock):
            parts.append(Heading(joined([entry.block], hyphens).text, level[entry.style]))
        elif isinstance(entry, Paragraph):
            parts.append(entry)
        elif not entry.is_dropped:
            parts.append(joined(entry.blocks, hyphens))
    return parts


def joined(blocks: Sequence[TextBlock | None], hyphens: Dehyphenator) -> Paragraph:
    text = ""
    starts: list[tuple[int, int]] = []
    for block in blocks:
        if block is None:
            text += "" if text.endswith(".") else f" {EQUATION}"
            continue
        for line in block.lines:
            text = hyphens.join(text, line.text)
            if not starts or starts[-1][1] != block.page:
                starts.append((len(text) - len(line.text), block.page))
    return Paragraph(text.removesuffix(SOFT_HYPHEN), starts[0][1], page_breaks=tuple(starts[1:]))


def _is_reference(block: TextBlock, body: BodyStyle) -> bool:
    is_set_apart = not body.has_size(block) or not block.text[0].isalpha()
    return is_set_apart and bool(_REFERENCE.match(block.text[:400]))


def _is_unfinished(block: TextBlock, body: BodyStyle) -> bool:
    last = block.lines[-1]
    is_full = last.box.width > 0.75 * (block.box.width if len(block.lines) > 1 else body.width)
    if last.text.endswith(":"):
        return len(block.lines) > 1 and block.box.x1 - last.box.x1 < last.size
    return not ends_sentence(block.text) and (is_full or last.text.endswith((",", "-", ";")))


def _is_equation(block: TextBlock, before: TextBlock | None, body: BodyStyle) -> bool:
    if len(block.words) >= 8 and len(block.lines) > 1:
        return False
    if before and block.font == before.font and _is_unfinished(before, body) and ends_sentence(block.text):
        return False  # the tail of a sentence, such as "p < 0.01)."
    if block.font == body.font and (
        len(block.words) >= 6
        or (block.is_wordy and (before or block.text[0].islower()) and "=" not in block.text)
    ):
        return False
    return (
        not block.is_wordy
        or len(block.words) < 2
        or (len(block.words) < 6 and bool(re.search("[=¼]", block.text)))
    )


def _leads_to_text(
    head: TextBlock, following: Sequence[TextBlock], style: HeadingStyle, body: BodyStyle
) -> bool:
    """Whether a paragraph or another heading follows. That separates headings from labels and stray lines."""
    if following and following[0].page == head.page and following[0].box.y0 - head.box.y1 > 5 * body.size:
        return False
    for block in following[:3]:
        if style.is_run_in or style.is_plain or not could_be_heading(block, body):
            is_text = block.is_wordy and (len(block.words) > 5 or ends_sentence(block.text))
            opening = block.text[0]
            goes_on = (opening.islower() and body.has_size(head)) or (style.is_plain and opening.isdigit())
            return is_text and not goes_on and not _is_reference(block, body)
    return False


def _implied_headings(
    items: Sequence[_OpenParagraph | _HeadingBlock | Paragraph], body: BodyStyle
) -> Iterator[str | None]:
    """For each item, any heading that the paper leaves out before it: the abstract's, or the next one."""
    titles = [i for i, item in enumerate(items) if isinstance(item, _HeadingBlock)]
    first = items[0] if items else None
    is_headed = isinstance(first, _HeadingBlock) and bool(ABSTRACT.fullmatch(bare_heading(first.block.text)))
    end = next((i for i in titles if i or not is_headed), len(items))
    runs = {
        i: run for i, run in enumerate(items[:end]) if isinstance(run, _OpenParagraph) and not run.is_dropped
    }
    names: dict[int, str] = {}
    if runs:
        opening = runs[min(runs)].last
        is_apart = opening.font != body.font or not body.has_size(opening)
        words = sum(len(block.words) for run in runs.values() for block in run.blocks if block)
        if is_headed or is_apart or (end < len(items) and words < _MOST_ABSTRACT_WORDS):
            names = {} if is_headed else {0: "Abstract"}
            plain = [i for i, run in runs.items() if run.last.font == body.font and body.has_size(run.last)]
            after = plain[:1] if is_apart else plain[1:2] if words > _MOST_ABSTRACT_WORDS else []
            names |= dict.fromkeys(after, "Introduction")
    return (names.get(index) for index in range(len(items)))
