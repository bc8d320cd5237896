"""The intermediate form that every format is parsed into: headings and paragraphs in reading order."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from predcouncil.schemas.paper import Figure


@dataclass(frozen=True)
class Heading:
    text: str
    level: int  # only the order matters: a heading closes those of its own level and greater


@dataclass(frozen=True)
class Paragraph:
    text: str  # a table has a row on each line
    page: int | None = None
    kind: Literal["text", "table", "figure"] = "text"
    figure: str | None = None
    page_breaks: tuple[tuple[int, int], ...] = ()


Part = Heading | Paragraph

# Stands for a displayed equation inside a sentence.
EQUATION = "[…]"


@dataclass(frozen=True)
class Document:
    parts: Sequence[Part]
    title: str | None = None
    first_author: str | None = None
    year: int | None = None
    doi: str | None = None
    genre: str = ""  # the publisher's name for the kind of article
    figures: Sequence[Figure] = ()
    crops: Mapping[str, bytes] = field(default_factory=dict)
    unread_pages: tuple[int, ...] = ()


_PLAIN = {
    **{code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)},
    **dict.fromkeys([*range(9), *range(14, 32), 0x7F, 0xAD, *range(0x200B, 0x2010), 0x2060, 0xFEFF], ""),
    **dict.fromkeys([0x2010, 0x2011], "-"),
}
_UNPLAIN = re.compile(f"[{''.join(map(chr, _PLAIN))}\ud800-\uf8ff]")  # and private-use glyphs
_ACCENTS = {"¨": "\u0308", "´": "\u0301", "ˇ": "\u030c", "¸": "\u0327", "˜": "\u0303"}
# Typesetters draw an accent as a glyph of its own, after its letter or before it.
_LOOSE_ACCENT = re.compile(r"(?:[aeiouı](?=[¨´])|[csz](?=[ˇ¸])|n(?=˜))(.)(?!s\b)|([¨´ˇ¸])[aeiouıcz]", re.I)


def clean(text: str) -> str:
    """Single spaces and composed accents, with ligatures spelled out and invisible characters removed."""
    text = _UNPLAIN.sub(lambda match: _PLAIN.get(ord(match[0]), ""), text)
    if not text.isascii():
        text = unicodedata.normalize("NFC", _LOOSE_ACCENT.sub(_accented, text))
    return " ".join(text.split())


def _accented(match: re.Match[str]) -> str:
    return match[0].replace(match[1] or match[2], "").replace("ı", "i") + _ACCENTS[match[1] or match[2]]
