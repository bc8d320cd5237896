"""Reads Markdown and plain text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from itertools import pairwise, takewhile

from markdown_it import MarkdownIt
from markdown_it.token import Token

from predcouncil.agents.reader.document import Document, Heading, Paragraph, Part, clean
from predcouncil.agents.reader.front_matter import find_doi, find_year, first_author, is_prose
from predcouncil.agents.reader.hyphens import Dehyphenator
from predcouncil.agents.reader.sections import (
    ABSTRACT,
    CAPTION,
    NUMBERING,
    bare_heading,
    caption_label,
    is_standard,
)
from predcouncil.errors import UnitError
from predcouncil.files.yaml_text import parse_yaml
from predcouncil.schemas.paper import Figure

_FRONT_BLOCK = re.compile(r"\s*---\n((?:[\w-]+:).*?)\n(?:---|\.\.\.) *\n", re.S)
_LIST_ITEM = re.compile(r"[•*-] |\d{1,3}[.)] |\[\d{1,3}\] ")
_STOPS = (".", "?", "!", ":", ";", ",", '"', "”")
_LOWEST_LEVEL = 7


def read_markdown(text: str) -> Document:
    stated: dict[str, object] = {}
    if block := _FRONT_BLOCK.match(text):
        try:
            stated, text = dict(parse_yaml(block[1], all_text=True)), text[block.end() :]
        except ValueError as error:
            raise UnitError(f"the block between the --- lines is not valid YAML: {error}") from error
    tokens = MarkdownIt("commonmark").enable("table").parse(text)
    if (
        not stated
        and not any(token.type in ("heading_open", "table_open", "html_block") for token in tokens)
        and "*" not in text
    ):
        return read_text(text)
    parts = list(_markdown_parts(tokens))
    if abstract := _first(stated.get("abstract")):
        parts[:0] = [Heading("Abstract", 1), Paragraph(abstract), Heading("Introduction", _LOWEST_LEVEL)]
    document = _document(parts, _first(stated.get("title")))
    author = _first(stated.get("author") or stated.get("authors"))
    return replace(
        document,
        first_author=first_author(author) or author.partition(",")[0] or document.first_author,
        year=find_year([_first(stated.get("year") or stated.get("date"))], []) or document.year,
        doi=find_doi([_first(stated.get("doi"))]) or document.doi,
    )


def read_text(text: str) -> Document:
    blocks = [[clean(line) for line in block.splitlines()] for block in re.split(r"\n\s*\n", text)]
    hyphens = Dehyphenator([line for block in blocks for line in block])
    lengths = sorted(len(line) for block in blocks for line in block if line)
    width = lengths[len(lengths) * 9 // 10] if lengths else 0
    parts = [
        _text_part(reduce(hyphens.join, lines, ""))
        for block in blocks
        for lines in _paragraphs([line for line in block if any(map(str.isalnum, line))], width)
    ]
    return _document(parts)


def _first(value: object) -> str:
    """A front-block value as text: the first of a list, or an author's name."""
    if isinstance(value, list):
        return _first(value[0]) if value else ""
    return _first(value.get("name")) if isinstance(value, dict) else clean(str(value or ""))


def _markdown_parts(tokens: Sequence[Token]) -> Iterator[Part]:
    rows: list[list[str]] = []
    for opening, token in pairwise([Token("", "", 0), *tokens]):
        if token.type == "tr_open":
            rows.append([])
        elif token.type == "table_close":
            yield Paragraph("\n".join(" | ".join(row).strip() for row in rows), kind="table")
            rows = []
        elif token.type == "inline":
            text = clean("".join(_inline_text(token.children or [])))
            if rows:
                rows[-1].append(text)
            elif text and opening.type == "heading_open":
                yield Heading(text, int(opening.tag[1]))
            elif (
                text
                and (is_standard(text) or re.fullmatch(r"\*\*[^*]{1,150}[^*.]\*\*", token.content))
                and not CAPTION.match(text)
            ):
                yield Heading(text, _LOWEST_LEVEL)
            elif text:
                yield Paragraph(text)
        elif token.type == "html_block" and not re.match(r"\s*<(?:!--|script|style)", token.content):
            yield Paragraph(clean(re.sub(r"<[^<>]*>", " ", token.content)))
        elif token.type == "code_block" and is_prose(token.content):  # text that was merely indented
            yield Paragraph(clean(token.content))


def _inline_text(children: Sequence[Token]) -> Iterator[str]:
    for child in children:
        if child.type.endswith("break"):
            yield " "
        elif child.type in ("text", "code_inline") or (
            child.type == "image" and child.content.count(" ") > 2 and CAPTION.match(child.content)
        ):
            yield child.content


def _paragraphs(lines: list[str], width: int) -> Iterator[list[str]]:
    """Lines that were wrapped at `width` go together. A line that stops short of it ends its paragraph."""
    start = 0
    for index, line in enumerate(lines[1:], 1):
        last = lines[index - 1]
        is_short = len(last) + len(line.split()[0]) < 0.75 * width or len(last) > 130
        is_whole = last.endswith(_STOPS[:4]) or (index - start == 1 and not last.endswith(_STOPS))
        stands_alone = (is_standard(last) and index - start == 1) or (
            is_standard(line) and line[0].isupper() and is_whole
        )
        if stands_alone or (not line[0].islower() and is_whole and (is_short or _LIST_ITEM.match(line))):
            yield lines[start:index]
            start = index
    if lines:
        yield lines[start:]


def _text_part(text: str) -> Part:
    text = text.lstrip("# ")
    numbering = NUMBERING.match(text)
    is_heading = (
        text.count(" ") < 14 and not text.endswith((".", ",", ";", ":")) and bare_heading(text)[:1].isupper()
    )
    if CAPTION.match(text) or not (
        is_standard(text) or (is_heading and (numbering or not _LIST_ITEM.match(text)))
    ):
        return Paragraph(text)
    if numbering and numbering[1]:
        return Heading(text, numbering[1].count(".") + 1)
    return Heading(text, 1 if is_standard(text) or text.isupper() else _LOWEST_LEVEL)


def _document(parts: list[Part], title: str = "") -> Document:
    if len(parts) > 1 and _is_title(parts[0]) and (not title or parts[0].text == title):
        title, parts = parts[0].text.removeprefix("Title: "), parts[1:]
    front = list(takewhile(lambda part: not _opens_text(part), parts))
    if len(front) == len(parts):
        front = []
    # The heading over the first paragraph is no front matter, unless it is a byline.
    while front and isinstance(front[-1], Heading) and front[-1].level < _LOWEST_LEVEL:
        front.pop()
    imprint = [part.text for part in front]
    body = [_as_caption(part) for part in _with_abstract(parts[len(front) :])]
    captions = {
        part.figure: part.text for part in reversed(body) if isinstance(part, Paragraph) and part.figure
    }
    return Document(
        body,
        title=title or None,
        first_author=next(filter(None, map(first_author, imprint[:2])), None),
        year=find_year([], imprint),
        doi=find_doi(imprint),
        figures=[
            Figure(label=label, caption=text, page=None, image=None)
            for label, text in reversed(captions.items())
        ],
    )


def _is_title(part: Part) -> bool:
    if is_standard(part.text) or NUMBERING.match(part.text):
        return False
    return isinstance(part, Heading) or (
        part.kind == "text" and len(part.text) < 250 and not part.text.endswith((".", ":"))
    )


def _opens_text(part: Part) -> bool:
    if isinstance(part, Heading):
        return is_standard(part.text)
    is_sentence = "." in part.text or len(part.text) > 200
    return part.kind == "table" or bool(CAPTION.match(part.text)) or (is_sentence and is_prose(part.text))


def _with_abstract(parts: list[Part]) -> list[Part]:
    """Heads an abstract that has only a run-in label, or that stands unheaded before the introduction."""
    opening = list(takewhile(lambda part: isinstance(part, Paragraph), parts))
    if not opening:
        return parts
    label = re.match(rf"(?:{ABSTRACT.pattern})\s*[:.—–]\s*", opening[0].text, re.I)
    if label:
        return [
            Heading("Abstract", 1),
            Paragraph(opening[0].text[label.end() :]),
            Heading("Introduction", _LOWEST_LEVEL),
            *parts[1:],
        ]
    is_before_introduction = (
        len(opening) < len(parts) and bare_heading(parts[len(opening)].text).lower() == "introduction"
    )
    return [Heading("Abstract", 1), *parts] if is_before_introduction else parts


def _as_caption(part: Part) -> Part:
    label = CAPTION.match(part.text)
    if isinstance(part, Heading) or not label or not label["stop"]:
        return part
    name = caption_label(label)
    return replace(part, kind="table") if "Table" in name else replace(part, kind="figure", figure=name)
