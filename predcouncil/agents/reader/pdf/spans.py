"""Build lines of text, with their fonts, from PyMuPDF's spans."""

import re
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

import pymupdf

from predcouncil.agents.reader.document import clean
from predcouncil.agents.reader.hyphens import SOFT_HYPHEN
from predcouncil.agents.reader.pdf.geometry import Box

_UNIT = re.compile(r"(?:[MmAVSFWLlgs]|mol|sec)\b")
_BOLD_NAME = re.compile(r"bold|black|heavy|demi|medi(?!um)|\bcmbx|sfbx|[.-]BI?\b|-Bd", re.I)
_ITALIC_NAME = re.compile(r"ital|obli|\bcmti|[.-]B?It?\b", re.I)


class Font(NamedTuple):
    name: str
    bold: bool
    italic: bool


@dataclass(frozen=True, slots=True)
class Line:
    text: str
    box: Box
    baseline: float
    size: float
    font: Font  # of most of its characters
    lead_font: Font
    lead: int  # how many characters the line's first font runs for
    raised: int | None  # where it first leaves the baseline, as a name's superscript does


def to_lines(blocks: list[dict[str, Any]]) -> tuple[list[Line], list[Line]]:
    level: list[Line] = []
    sideways: list[Line] = []
    for block in blocks:
        if "lines" in block:
            for raw in block["lines"]:
                if line := _line(raw):
                    (level if raw["dir"][0] > 0.99 else sideways).append(line)
    return level, sideways


def _line(raw: dict[str, Any]) -> Line | None:
    _repair_units(raw["spans"])
    written = "".join(span["text"] for span in raw["spans"])
    text = clean(written)
    if not text:
        return None
    if written.rstrip().endswith(SOFT_HYPHEN) and text[-1].isalpha():
        text += SOFT_HYPHEN
    spans = [span for span in raw["spans"] if not span["text"].isspace()]
    main = spans[0]
    lead_font = _font(main["font"], main["flags"])
    lead, raised = len(text), None
    if len(spans) > 1:
        main = _main_span(spans)
        lead_font, lead = _lead(raw["spans"], lead_font, lead)
        small = next(
            (span for span in spans[1:] if abs(span["origin"][1] - spans[0]["origin"][1]) > 0.5), None
        )
        raised = _length(raw["spans"][: raw["spans"].index(small)]) if small else None
    x0, _, x1, _ = bounds = raw["bbox"]
    size, baseline = round(main["size"], 1), main["origin"][1]
    # Fonts misstate their heights, and tall symbols would make lines overlap.
    box = Box(x0, baseline - 0.8 * size, x1, baseline + 0.2 * size) if raw["dir"][0] > 0.99 else Box(*bounds)
    return Line(text, box, baseline, size, _font(main["font"], main["flags"]), lead_font, lead, raised)


def _main_span(spans: list[dict[str, Any]]) -> dict[str, Any]:
    """The first span in the line's commonest type. A row of superscript citations does not count."""
    weights: dict[tuple[str, float], int] = {}
    for span in spans:
        kind = span["font"], span["size"]
        weights[kind] = weights.get(kind, 0) + (
            len(span["text"]) if not span["text"][0].isdigit() or " " in span["text"].strip() else 0
        )
    commonest = max(weights, key=weights.__getitem__)
    return next(span for span in spans if (span["font"], span["size"]) == commonest)


def _repair_units(spans: list[dict[str, Any]]) -> None:
    """Repair units: old Greek fonts give µ as "m", a thousandfold error, and Ω as "W".

    The sign of this is a change of font inside the unit.
    """
    for before, after in pairwise(spans):
        if before["font"] != after["font"]:
            if before["text"] in ("m", " m") and _UNIT.match(after["text"]):
                before["text"] = before["text"].replace("m", "µ")
            elif after["text"].strip(" .,") == "W" and re.search(r"(?:^|[\d ])[kMG]$", before["text"]):
                after["text"] = after["text"].replace("W", "Ω")


def _lead(spans: list[dict[str, Any]], font: Font, whole: int) -> tuple[Font, int]:
    """The opening run of one font. A heading may hold an italic name or a symbol, so these do not end it."""
    for index, span in enumerate(spans):
        other = _font(span["font"], span["flags"])
        is_heading_yet = font.bold and other.bold and span["size"] > 0.9 * spans[0]["size"]
        if other != font and not is_heading_yet and re.search(r"[A-Za-z]{2}", span["text"]):
            return font, _length(spans[:index])
    return font, whole


def _length(spans: list[dict[str, Any]]) -> int:
    return len(clean("".join(span["text"] for span in spans)))


@cache
def _font(name: str, flags: int) -> Font:
    name = re.sub(r"^[A-Z]{6}\+|\+\w+$", "", name)  # subsets of one font
    bold = bool(flags & pymupdf.TEXT_FONT_BOLD or _BOLD_NAME.search(name))
    return Font(name, bold, bool(flags & pymupdf.TEXT_FONT_ITALIC or _ITALIC_NAME.search(name)))
