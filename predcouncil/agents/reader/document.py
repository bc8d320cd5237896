"""What every format is first read into: headings and paragraphs in reading order."""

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


def clean(text: str) -> str:
    """Single spaces and composed accents, with ligatures spelled out and invisible characters removed."""
    text = _UNPLAIN.sub(lambda match: _PLAIN.get(ord(match[0]), ""), text)
    return unicodedata.normalize("NFC", " ".join(text.split()))
