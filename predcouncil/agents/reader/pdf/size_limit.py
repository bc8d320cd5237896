"""Limit a PDF's decompressed size. A small file can expand, or repeat itself, beyond any memory."""

import re
from collections import Counter, defaultdict
from contextlib import suppress

import pymupdf

from predcouncil.agents.reader.limits import MAX_FILE_BYTES
from predcouncil.errors import UnitError

_DRAW_FORM = re.compile(rb"/([^\s/]+)\s+Do\b")
_AT_ONCE = 2**24


def check_decompressed_size(pdf: pymupdf.Document) -> None:
    """Refuse a PDF whose drawing instructions exceed the limit, counting a form each time it is drawn."""
    total = 0
    for page in pdf.pages():
        forms: dict[int, dict[bytes, int]] = defaultdict(dict)
        sizes: dict[int, int] = {}
        # A damaged page may still be readable, so errors are left to the later stages.
        with suppress(RuntimeError, pymupdf.mupdf.FzErrorBase):
            for form, name, holder, _ in page.get_xobjects():
                forms[holder][name.encode(errors="replace")] = form
            for stream in page.get_contents():
                total = _within_limit(total + _drawn_bytes(pdf, stream, forms[0], forms, sizes))


def _drawn_bytes(
    pdf: pymupdf.Document,
    stream: int,
    named: dict[bytes, int],
    forms: dict[int, dict[bytes, int]],
    sizes: dict[int, int],
) -> int:
    if stream not in sizes and 0 < stream < pdf.xref_length() and pdf.xref_is_stream(stream):
        sizes[stream] = _unpacked_bytes(pdf, stream)
        drawn = Counter(_DRAW_FORM.findall(pdf.xref_stream(stream))) if named else {}
        for name in drawn.keys() & named.keys():
            # A form with no resources of its own uses those of whatever draws it.
            inner = _drawn_bytes(pdf, named[name], forms[named[name]] or named, forms, sizes)
            sizes[stream] = _within_limit(sizes[stream] + drawn[name] * inner)
    return sizes.get(stream, 0)


def _unpacked_bytes(pdf: pymupdf.Document, stream: int) -> int:
    """The stream's decompressed size, counted without holding it in memory."""
    mupdf, size = pymupdf.mupdf, 0
    opened = mupdf.pdf_open_stream_number(mupdf.pdf_specifics(pdf.this), stream)
    while skipped := mupdf.fz_skip(opened, _AT_ONCE):
        size = _within_limit(size + skipped)
    return size


def _within_limit(size: int) -> int:
    if size > MAX_FILE_BYTES:
        raise UnitError(f"unpacked, the PDF's pages are over the limit of {MAX_FILE_BYTES >> 20} MB")
    return size
