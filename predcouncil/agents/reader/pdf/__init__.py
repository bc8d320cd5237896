"""Reads a PDF."""

import pymupdf

from predcouncil.agents.reader.document import Document, Heading, Paragraph, Part, clean
from predcouncil.agents.reader.sections import is_standard
from predcouncil.errors import UnitError


def read_pdf(content: bytes, render: bool) -> Document:
    try:
        pdf = pymupdf.open(stream=content, filetype="pdf")
    except pymupdf.FileDataError as error:
        raise UnitError("the PDF is corrupt") from error
    if pdf.needs_pass:
        raise UnitError("the PDF is encrypted")
    parts: list[Part] = []
    for number, page in enumerate(pdf.pages(), 1):
        for block in page.get_text("blocks"):
            text = clean(block[4].replace("-\n", ""))
            if is_standard(text):
                parts.append(Heading(text, 1))
            elif text.count(" ") > 8:
                parts.append(Paragraph(text, number))
    return Document(parts)
