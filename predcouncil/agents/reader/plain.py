"""Reads Markdown and plain text."""

from predcouncil.agents.reader.document import Document, Heading, Paragraph, clean


def read_text(text: str) -> Document:
    blocks = [clean(block) for block in text.split("\n\n") if block.strip()]
    return Document([Heading(b.lstrip("# "), 1) if b.startswith("#") else Paragraph(b) for b in blocks])


read_markdown = read_text
