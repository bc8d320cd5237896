"""Read a PDF in stages: pages, lines, headers, blocks, captions, tables, figures, order and paragraphs."""

import re
from collections.abc import Iterator
from dataclasses import replace

import pymupdf

from predcouncil.agents.reader.document import Document, Paragraph, clean
from predcouncil.agents.reader.front_matter import find_doi, find_year
from predcouncil.agents.reader.hyphens import Dehyphenator
from predcouncil.agents.reader.pdf.blocks import BodyStyle, TextBlock, body_style, to_blocks
from predcouncil.agents.reader.pdf.captions import as_paragraph, merge_figures, take_captions
from predcouncil.agents.reader.pdf.figures import take_figures
from predcouncil.agents.reader.pdf.floats import Float, PageLayout
from predcouncil.agents.reader.pdf.headers_footers import strip_headers_footers, without_line_numbers
from predcouncil.agents.reader.pdf.lines import whole_lines
from predcouncil.agents.reader.pdf.order import reading_order
from predcouncil.agents.reader.pdf.pages import Page, crop, open_pdf, read_pages
from predcouncil.agents.reader.pdf.paragraphs import joined, to_parts
from predcouncil.agents.reader.pdf.sidebars import boxed, without_margin_notes
from predcouncil.agents.reader.pdf.tables import take_tables
from predcouncil.agents.reader.pdf.title_page import GENRE, byline_author, find_title, text_start
from predcouncil.agents.reader.sources import has_tesseract
from predcouncil.errors import UnitError
from predcouncil.schemas.paper import Figure


def read_pdf(content: bytes, render: bool) -> Document:
    try:
        with open_pdf(content) as pdf:
            stated = {key: clean(value or "") for key, value in (pdf.metadata or {}).items()}
            document, floats = _read(read_pages(pdf), stated)
            return _with_crops(document, floats, pdf) if render else document
    except (RuntimeError, pymupdf.mupdf.FzErrorBase) as error:
        raise UnitError(f"the PDF is corrupt ({error})") from error


def _read(pages: list[Page], stated: dict[str, str]) -> tuple[Document, list[Float]]:
    pages, running = strip_headers_footers([whole_lines(page) for page in without_line_numbers(pages)])
    _require_text(pages)
    body = body_style(pages)
    layouts = [PageLayout(page, to_blocks(page, body)) for page in pages]
    hyphens = Dehyphenator(
        [line.text for layout in layouts for block in layout.blocks for line in block.lines]
    )
    take_captions(layouts, body)
    take_tables(layouts, body)
    take_figures(layouts, body)
    for layout in layouts:
        layout.blocks = reading_order(layout.blocks, [item.box for item in layout.floats])

    blocks = [block for layout in layouts for block in layout.blocks]
    title = find_title(blocks, body, stated.get("title", ""), running)
    front = blocks[: text_start(blocks, title, body)]
    first_page = title.page if title else 1
    imprint = [b.text for b in blocks if b in front or (b.page == first_page and not body.has_size(b))]

    floats = [item for layout in layouts for item in layout.floats]
    figures = merge_figures(floats)
    captions = {item: as_paragraph(item, hyphens) for item in floats if item.is_table or item in figures}
    stream: list[TextBlock | Paragraph] = []
    for layout in layouts:
        stream += _text(layout, front, body, hyphens, has_boxes=layout.page.number > first_page)
        stream += [captions[item] for item in layout.floats if item in captions]

    document = Document(
        to_parts(stream, body, hyphens),
        title=joined([title], hyphens).text.rstrip("*†‡ ") if title else None,
        first_author=byline_author(front, title, stated.get("author", "")),
        year=find_year(running, imprint),
        doi=find_doi([*running, *imprint, stated.get("subject", "")]),
        genre=" ".join(filter(GENRE.fullmatch, [*(x.text for b in front for x in b.lines), *running[:6]])),
        figures=[Figure(label=f.label, caption=captions[f].text, page=f.page, image=None) for f in figures],
        unread_pages=tuple(page.number for page in pages if page.is_unread),
    )
    return document, figures


def _text(
    layout: PageLayout, front: list[TextBlock], body: BodyStyle, hyphens: Dehyphenator, *, has_boxes: bool
) -> Iterator[TextBlock | Paragraph]:
    """The page's running text, and then its boxes. A box on the title page holds the abstract."""
    blocks = [block for block in without_margin_notes(layout.blocks, body) if block not in front]
    boxes = boxed(blocks, layout.page, body) if has_boxes else []
    yield from (block for block in blocks if block not in boxes)
    yield from (joined([block], hyphens) for block in boxes if block.is_wordy and len(block.words) > 3)


def _with_crops(document: Document, floats: list[Float], pdf: pymupdf.Document) -> Document:
    figures, crops = [], {}
    for figure, item in zip(document.figures, floats, strict=True):
        image = re.sub(r"[^a-z0-9]+", "-", item.label.lower()) + ".png"
        if item.region:
            crops[image] = crop(pdf, *item.region)
        figures.append(figure.model_copy(update={"image": image}) if item.region else figure)
    return replace(document, figures=figures, crops=crops)


def _require_text(pages: list[Page]) -> None:
    if any(page.lines for page in pages if not page.is_unread):
        return
    if not any(page.is_unread or page.graphics for page in pages):
        raise UnitError("the PDF is empty: its pages hold no text")
    fix = "OCR found no text in it" if has_tesseract() else "install Tesseract to read it by OCR"
    raise UnitError(f"the PDF is image-only (scanned), with no text layer: {fix}")
