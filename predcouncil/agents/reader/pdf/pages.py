"""What is on each page. The only stage, with the crops, that calls PyMuPDF."""

import re
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from typing import Any

import pymupdf

from predcouncil.agents.reader.document import clean
from predcouncil.agents.reader.hyphens import SOFT_HYPHEN
from predcouncil.agents.reader.limits import MAX_IMAGE_PIXELS, MAX_PAGES, MAX_SCANNED_PAGES
from predcouncil.agents.reader.pdf.geometry import Box
from predcouncil.agents.reader.sources import has_tesseract
from predcouncil.errors import UnitError

_VISIBLE = pymupdf.TEXT_MEDIABOX_CLIP | pymupdf.TEXT_CLIP
_TEXT_BLOCK, _IMAGE_BLOCK, _VECTOR_BLOCK = 0, 1, 3
_WHITE = 0xFFFFFF
_OCR_DPI, _OCR_LONGEST_SIDE = 250, 4000
_CROP_DPI, _CROP_LONGEST_SIDE = 150, 1600
# Fewer characters than this on a page is a stamp or a page number.
_LEAST_TEXT = 300
_UNIT = re.compile(r"(?:[MmAVSFWLlgs]|mol|sec)\b")
_BOLD_NAME = re.compile(r"bold|black|heavy|demi|medi(?!um)|\bcmbx|sfbx|[.-]BI?\b|-Bd", re.I)
_ITALIC_NAME = re.compile(r"ital|obli|\bcmti|[.-]B?It?\b", re.I)


@dataclass(frozen=True, slots=True)
class Font:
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


@dataclass(frozen=True)
class Page:
    number: int
    box: Box
    turn: int  # the degrees by which it was turned to make its text run left to right
    lines: list[Line]
    sideways: list[Line]  # axis labels, and stamps in the margin
    graphics: list[Box]
    is_scan: bool = False
    is_unread: bool = False


def open_pdf(content: bytes) -> pymupdf.Document:
    pymupdf.TOOLS.mupdf_display_errors(False)
    if b"%PDF" not in content[:4096]:
        what = "a web page" if b"<html" in content[:4096].lower() else "corrupt"
        raise UnitError(f"the file is not a PDF: it is {what}")
    pdf = pymupdf.open(stream=content, filetype="pdf")
    if pdf.needs_pass:
        raise UnitError("the PDF is encrypted and needs a password")
    if not pdf.page_count:
        raise UnitError("the PDF is corrupt: it has no pages")
    if pdf.page_count > MAX_PAGES:
        raise UnitError(f"the PDF has {pdf.page_count} pages, over the limit of {MAX_PAGES}")
    if pdf.is_repaired and b"%%EOF" not in content[-4096:]:
        raise UnitError("the PDF is corrupt: its end is missing, as after a broken download")
    return pdf


def read_pages(pdf: pymupdf.Document) -> list[Page]:
    pages = [_read_page(source) for source in pdf.pages()]
    scans = [page for page in pages if page.is_unread]
    if len(scans) > MAX_SCANNED_PAGES:
        raise UnitError(f"the PDF has {len(scans)} scanned pages, over the limit of {MAX_SCANNED_PAGES}")
    if has_tesseract():
        for page in scans:
            pages[page.number - 1] = _recognised(pdf[page.number - 1], page)
    return pages


def crop(pdf: pymupdf.Document, page: Page, region: Box) -> bytes:
    """A PNG of the region."""
    turn = pymupdf.Matrix(page.turn)
    clip = (pymupdf.Rect(region) + (-3, -3, 3, 3)) * ~turn  # noqa: RUF005
    zoom = min(_CROP_DPI / 72, _CROP_LONGEST_SIDE / max(clip.width, clip.height))
    return bytes(pdf[page.number - 1].get_pixmap(matrix=turn.prescale(zoom, zoom), clip=clip).tobytes("png"))


def _read_page(source: pymupdf.Page) -> Page:
    if any(width * height > MAX_IMAGE_PIXELS for _, _, width, height, *_ in source.get_images()):
        raise UnitError(
            f"page {source.number + 1} has an image over the limit of {MAX_IMAGE_PIXELS:,} pixels"
        )
    page = _extract(source, 0)
    if _characters(page.sideways) > max(2 * _characters(page.lines), _LEAST_TEXT):
        turned = (_extract(source, turn) for turn in (90, 180, 270))
        page = max(turned, key=lambda candidate: _characters(candidate.lines))
    characters = _characters(page.lines)
    is_garbled = sum(line.text.count("\ufffd") for line in page.lines) > characters / 2
    if is_garbled or (page.is_scan and characters < _LEAST_TEXT):
        return replace(page, lines=[] if is_garbled else page.lines, is_unread=True)
    return page


def _extract(source: pymupdf.Page, turn: int) -> Page:
    matrix = source.rotation_matrix * pymupdf.Matrix(turn)
    box = Box(*(source.rect * pymupdf.Matrix(turn)))
    blocks = source.get_textpage(box, _VISIBLE | pymupdf.TEXT_COLLECT_VECTORS, matrix).extractDICT()["blocks"]
    lines, sideways = _lines(blocks)
    marks = [block for block in blocks if block["type"] == _VECTOR_BLOCK and block["color"] != _WHITE]
    vectors = [Box(*mark["bbox"]) for mark in marks]
    has_figure = _characters(lines) < _LEAST_TEXT or any(line.text[:3].lower() == "fig" for line in lines)
    if (
        has_figure
        and not turn + source.rotation
        and any(mark["stroked"] and not mark["isrect"] for mark in marks)
    ):
        vectors = _tightened(vectors, source)
    images = []
    # Images take a second pass, since extractDICT would decode them. Inline ones are not in `get_images`.
    if source.get_images() or has_figure:
        listed = source.get_textpage(box, _VISIBLE | pymupdf.TEXT_PRESERVE_IMAGES, matrix).extractBLOCKS()
        images = [Box(*block[:4]) for block in listed if block[6] == _IMAGE_BLOCK]
    is_scan = sum(image.area for image in images) > 0.75 * box.area
    return Page(source.number + 1, box, turn, lines, sideways, images + vectors, is_scan)


def _tightened(vectors: list[Box], source: pymupdf.Page) -> list[Box]:
    """A stroke's box leaves room all round for the sharpest corner, and so can reach into the text."""

    def centre(box: Box) -> tuple[int, int]:
        return round(box.x0 + box.x1), round(box.y0 + box.y1)

    paths = {centre(box): box for box in (Box(*path["rect"]) for path in source.get_cdrawings())}
    return [
        path
        if (path := paths.get(centre(box))) and abs(box.width - path.width - box.height + path.height) < 1
        else box
        for box in vectors
    ]


def _recognised(source: pymupdf.Page, page: Page) -> Page:
    """The page as Tesseract reads it."""
    zoom = min(_OCR_DPI / 72, _OCR_LONGEST_SIDE / max(page.box.width, page.box.height))
    picture = source.get_pixmap(matrix=pymupdf.Matrix(zoom, zoom))
    picture.set_dpi(round(zoom * 72), round(zoom * 72))
    try:
        recognised = pymupdf.open(stream=picture.pdfocr_tobytes(compress=False), filetype="pdf")
    except (RuntimeError, pymupdf.mupdf.FzErrorBase):
        return page  # Tesseract has no English data: the page is listed as unread
    result = _extract(recognised[0], 0)
    return replace(result, number=page.number, is_unread=not result.lines)


def _characters(lines: list[Line]) -> int:
    return sum(len(line.text) for line in lines)


def _lines(blocks: list[dict[str, Any]]) -> tuple[list[Line], list[Line]]:
    level: list[Line] = []
    sideways: list[Line] = []
    for block in blocks:
        if block["type"] == _TEXT_BLOCK:
            for raw in block["lines"]:
                if line := _line(raw):
                    (level if raw["dir"][0] > 0.99 else sideways).append(line)
    return level, sideways


def _line(raw: dict[str, Any]) -> Line | None:
    _mend_units(raw["spans"])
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


def _mend_units(spans: list[dict[str, Any]]) -> None:
    """Old Greek fonts give µ as "m", a thousandfold error, and Ω as "W". A unit is otherwise in one font."""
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
