"""Reads a PDF in stages: pages, lines, furniture, blocks, floats, order, flow."""

import re

import pymupdf

from predcouncil.agents.reader.document import Document, Paragraph, clean
from predcouncil.agents.reader.front_matter import find_doi, find_year
from predcouncil.agents.reader.hyphens import Hyphens
from predcouncil.agents.reader.pdf.asides import boxed, without_margin_notes
from predcouncil.agents.reader.pdf.blocks import Block, body_style, to_blocks
from predcouncil.agents.reader.pdf.captions import as_paragraph, merge_figures
from predcouncil.agents.reader.pdf.floats import Sheet, take_floats
from predcouncil.agents.reader.pdf.flow import joined, to_parts
from predcouncil.agents.reader.pdf.furniture import strip_furniture, without_line_numbers
from predcouncil.agents.reader.pdf.lines import whole_lines
from predcouncil.agents.reader.pdf.order import reading_order
from predcouncil.agents.reader.pdf.pages import Page, crop, open_pdf, read_pages
from predcouncil.agents.reader.pdf.title_page import GENRE, byline_author, find_title, text_start
from predcouncil.agents.reader.sources import has_tesseract
from predcouncil.errors import UnitError
from predcouncil.schemas.paper import Figure


def read_pdf(content: bytes, render: bool) -> Document:
    try:
        with open_pdf(content) as pdf:
            return _read(pdf, render)
    except (RuntimeError, pymupdf.mupdf.FzErrorBase) as error:
        raise UnitError(f"the PDF is corrupt ({error})") from error


def _read(pdf: pymupdf.Document, render: bool) -> Document:
    pages, running = strip_furniture([whole_lines(without_line_numbers(page)) for page in read_pages(pdf)])
    _require_text(pages)
    body = body_style(pages)
    sheets = [Sheet(page, to_blocks(page, body)) for page in pages]
    hyphens = Hyphens([line.text for sheet in sheets for block in sheet.blocks for line in block.lines])
    take_floats(sheets, body)
    for sheet in sheets:
        sheet.blocks = reading_order(sheet.blocks)
    blocks = [block for sheet in sheets for block in sheet.blocks]
    stated = {key: clean(value or "") for key, value in (pdf.metadata or {}).items()}
    title = find_title(blocks, body, stated.get("title", ""), running)
    front = blocks[: text_start(blocks, title, body)]

    first_page = title.page if title else 1

    floats = merge_figures([item for sheet in sheets for item in sheet.floats])
    captions = {
        item: as_paragraph(item, hyphens)
        for s in sheets
        for item in s.floats
        if item.is_table or item in floats
    }
    stream: list[Block | Paragraph] = []
    for sheet in sheets:
        text = [block for block in without_margin_notes(sheet.blocks, body) if block not in front]
        boxes = [] if sheet.page.number == first_page else boxed(text, sheet.page, body)
        stream += [block for block in text if not any(block in box for box in boxes)]
        stream += [p for box in boxes for p in to_parts(box, body, hyphens) if isinstance(p, Paragraph)]
        stream += [captions[item] for item in sheet.floats if item in captions]

    figures, crops = [], {}
    for item in floats:
        image = None
        if render and item.region:
            image = re.sub(r"[^a-z0-9]+", "-", item.label.lower()) + ".png"
            crops[image] = crop(pdf, *item.region)
        page = item.region[0].number if item.region else captions[item].page
        figures.append(Figure(label=item.label, caption=captions[item].text, page=page, image=image))

    imprint = [b.text for b in blocks if b in front or (b.page == first_page and not body.has_size(b))]
    lines = [line.text for block in front for line in block.lines]
    return Document(
        to_parts(stream, body, hyphens),
        title=joined([title], hyphens).text.rstrip("*†‡ ") if title else None,
        first_author=byline_author(front, title, stated.get("author", "")),
        year=find_year(running, imprint),
        doi=find_doi([*running, *imprint, stated.get("subject", "")]),
        genre=" ".join(filter(GENRE.fullmatch, [*lines, *running[:6]])),
        figures=figures,
        crops=crops,
        unread_pages=tuple(page.number for page in pages if page.is_unread),
    )


def _require_text(pages: list[Page]) -> None:
    if any(page.lines for page in pages if not page.is_unread):
        return
    if not any(page.is_unread or page.graphics for page in pages):
        raise UnitError("the PDF is empty: its pages hold no text")
    fix = "OCR found no text in it" if has_tesseract() else "install Tesseract to read it by OCR"
    raise UnitError(f"the PDF is image-only (scanned), with no text layer: {fix}")
