"""Extract the lines and graphics of each page. This is the only stage that reads pages with PyMuPDF."""

from dataclasses import dataclass, replace
from statistics import median_high, mode

import pymupdf

from predcouncil.agents.reader.limits import MAX_IMAGE_PIXELS, MAX_PAGES, MAX_SCANNED_PAGES
from predcouncil.agents.reader.pdf.geometry import Box, union
from predcouncil.agents.reader.pdf.size_limit import check_decompressed_size
from predcouncil.agents.reader.pdf.spans import Line, to_lines
from predcouncil.agents.reader.sections import CAPTION
from predcouncil.agents.reader.sources import has_tesseract
from predcouncil.errors import UnitError

_VISIBLE = pymupdf.TEXT_MEDIABOX_CLIP | pymupdf.TEXT_CLIP
_IMAGE_BLOCK, _VECTOR_BLOCK = 1, 3
_WHITE = 0xFFFFFF
_OCR_FONT = "GlyphLessFont"
_OCR_DPI, _OCR_LONGEST_SIDE = 250, 4000
_CROP_DPI, _CROP_LONGEST_SIDE = 150, 1600
# Fewer characters than this on a page is a stamp or a page number.
_LEAST_TEXT = 300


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
    check_decompressed_size(pdf)
    return pdf


def read_pages(pdf: pymupdf.Document) -> list[Page]:
    pages = [_read_page(source) for source in pdf.pages()]
    if not any(page.lines for page in pages):
        pages = [replace(page, is_unread=page.is_unread or bool(page.graphics)) for page in pages]
    scans = [page for page in pages if page.is_unread]
    if len(scans) > MAX_SCANNED_PAGES:
        raise UnitError(f"the PDF has {len(scans)} scanned pages, over the limit of {MAX_SCANNED_PAGES}")
    if has_tesseract():
        for page in scans:
            result = _ocr_page(pdf[page.number - 1], page)
            # Among typeset pages, a picture with labels but no prose is a figure.
            is_plate = len(scans) < len(pages) / 2 and sum(len(line.text) > 30 for line in result.lines) < 3
            pages[page.number - 1] = replace(page, is_unread=result.is_unread) if is_plate else result
    return _uniform_ocr_fonts(pages)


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
    is_picture = page.is_scan or (
        not page.lines and bool(page.graphics) and union(page.graphics).area > 0.4 * page.box.area
    )
    has_caption = any(CAPTION.match(line.text) for line in page.lines)
    if is_garbled or (is_picture and characters < _LEAST_TEXT and not has_caption):
        return replace(page, lines=[] if is_garbled else page.lines, is_unread=True)
    return page


def _extract(source: pymupdf.Page, turn: int) -> Page:
    matrix = source.rotation_matrix * pymupdf.Matrix(turn)
    box = Box(*(source.rect * pymupdf.Matrix(turn)))
    blocks = source.get_textpage(box, _VISIBLE | pymupdf.TEXT_COLLECT_VECTORS, matrix).extractDICT()["blocks"]
    lines, sideways = to_lines(blocks)
    marks = [block for block in blocks if block["type"] == _VECTOR_BLOCK and block["color"] != _WHITE]
    vectors = [Box(*mark["bbox"]) for mark in marks]
    has_figure = _characters(lines) < _LEAST_TEXT or any(line.text[:3].lower() == "fig" for line in lines)
    if has_figure and any(mark["stroked"] and not mark["isrect"] for mark in marks):
        vectors = _tight_stroke_boxes(vectors, source, matrix)
    images = []
    # Images take a second pass, since extractDICT would decode them. Inline ones are not in `get_images`.
    if source.get_images() or has_figure:
        listed = source.get_textpage(box, _VISIBLE | pymupdf.TEXT_PRESERVE_IMAGES, matrix).extractBLOCKS()
        images = [Box(*block[:4]) for block in listed if block[6] == _IMAGE_BLOCK]
    is_scan = sum(image.area for image in images) > 0.75 * box.area
    return Page(source.number + 1, box, turn, lines, sideways, images + vectors, is_scan)


def _uniform_ocr_fonts(pages: list[Page]) -> list[Page]:
    """Make fonts and sizes uniform on OCR pages, where only large differences in size are real."""
    guessed = [
        p
        for p in pages
        if p.is_scan
        and p.lines
        and (len({x.size for x in p.lines}) > 12 or p.lines[0].font.name == _OCR_FONT)
    ]
    if not guessed:
        return pages
    every = [line for page in pages for line in page.lines]
    usual = median_high(line.size for line in every for _ in line.text.split())
    font = mode(line.font for line in every)
    for page in guessed:
        lines = [
            replace(x, size=usual, font=font, lead_font=font, lead=len(x.text), raised=None)
            if 0.6 < x.size / usual < 1.25
            else x
            for x in page.lines
        ]
        pages[page.number - 1] = replace(page, lines=lines)
    return pages


def _tight_stroke_boxes(vectors: list[Box], source: pymupdf.Page, matrix: pymupdf.Matrix) -> list[Box]:
    """Shrink strokes' boxes to their paths. PyMuPDF pads them for sharp corners, so they can overlap text."""

    def centre(box: Box) -> tuple[int, int]:
        return round(box.x0 + box.x1), round(box.y0 + box.y1)

    bounds = [path["rect"] for path in source.get_cdrawings()]
    if matrix != pymupdf.Identity:
        bounds = [pymupdf.Rect(rect) * matrix for rect in bounds]
    paths = {centre(box): box for box in map(Box._make, bounds)}
    return [
        path
        if (path := paths.get(centre(box))) and abs(box.width - path.width - box.height + path.height) < 1
        else box
        for box in vectors
    ]


def _ocr_page(source: pymupdf.Page, page: Page) -> Page:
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
