"""Input past a limit is refused with little memory, and no file can run code."""

import gzip
import io
import os
import re
import resource
import sys
import zipfile
import zlib
from contextlib import contextmanager

import numpy as np
import psutil
import pymupdf
import pytest
from openpyxl import Workbook

from predcouncil.agents.reader.read import read_paper
from predcouncil.agents.reader.sources import find_sources
from predcouncil.errors import InputError, UnitError
from predcouncil.files.brain.scans import open_scan
from predcouncil.files.brain.transcripts import read_words
from predcouncil.files.corpus import read_book
from predcouncil.files.evaluations import read_evaluations
from predcouncil.ontology import load_glossary
from predcouncil.schemas.artifacts import Arrays
from predcouncil.store.artifacts import ArtifactStore
from predcouncil.store.database import open_store

MB = 2**20
ALIASES = "a0: &a0 [word]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 12))
MERGES = "a0: &a0 {a: b}\n" + "".join(f"a{n}: &a{n} {{<<: [{f'*a{n - 1}, ' * 9}]}}\n" for n in range(1, 12))


@contextmanager
def memory_cap(more=400 * MB):
    before = resource.getrlimit(resource.RLIMIT_AS)
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + more, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, before)


def workbook(rows=b"", unpacked=None):
    """With these rows, or with a sheet whose stated size is `unpacked`."""
    plain, changed, sheet = io.BytesIO(), io.BytesIO(), b"<sheetData>%s</sheetData>" % rows
    Workbook().save(plain)
    with zipfile.ZipFile(plain) as source, zipfile.ZipFile(changed, "w", zipfile.ZIP_DEFLATED) as target:
        for name in source.namelist():
            target.writestr(
                name, re.sub(rb"<sheetData ?/>|<sheetData>.*</sheetData>", sheet, source.read(name))
            )
        if unpacked:
            target.getinfo("xl/worksheets/sheet1.xml").file_size = unpacked
    return changed.getvalue()


def one_page(draw):
    pdf = pymupdf.open()
    page = pdf.new_page()
    page.insert_text((50, 50), "Words.")
    draw(pdf, page, page.get_contents()[0])
    return pdf.tobytes()


def swollen(pdf, page, contents):
    packer = zlib.compressobj(wbits=-15)
    block = packer.compress(b"0 0 1 1 re f " * MB) + packer.flush(zlib.Z_FULL_FLUSH)
    pdf.update_stream(contents, b"\x78\x9c" + block * 200, compress=False)
    pdf.xref_set_key(contents, "Filter", "/FlateDecode")


def self_repeating(pdf, page, contents):
    """Twelve forms, of which each draws the one below it ten times."""
    below, stream = "", b"0 0 1 1 re f"
    for _ in range(12):
        form = pdf.get_new_xref()
        pdf.update_object(form, f"<</Subtype/Form/BBox[0 0 9 9]/Resources<</XObject<<{below}>>>>>>")
        pdf.update_stream(form, stream)
        below, stream = f"/F {form} 0 R", b"/F Do " * 10
    pdf.xref_set_key(page.xref, "Resources", f"<</XObject<<{below}>>>>")
    pdf.update_stream(contents, stream)


def vast_image(pdf, page, contents):
    image = page.insert_image(page.rect, pixmap=pymupdf.Pixmap(pymupdf.csGRAY, (0, 0, 2, 2)))
    for side in ("Width", "Height"):
        pdf.xref_set_key(image, side, "60000")


def many_pages(pdf, page, contents):
    for _ in range(2000):
        pdf.new_page()


def paper(path):
    return read_paper(path.name, path.read_bytes())


def evaluation(path):
    return read_evaluations(path, load_glossary())


# A number stands for a file of that many MB.
CASES = {
    "large.csv": (load_glossary, 1025, "limit of 1,024 MB"),
    "wide.csv": (load_glossary, lambda: b"," * 50 * MB, "100,000 columns"),
    "sparse.csv": (load_glossary, lambda: b"," * 9000 + b"\na" * 90_000, "100,000,000 cells"),
    "swollen.xlsx": (load_glossary, lambda: workbook(unpacked=2000 * MB), "unpacked.*1,024 MB"),
    "long.xlsx": (load_glossary, lambda: workbook(b'<row r="2000000000"/>'), "1,048,576 rows"),
    "large.yaml": (load_glossary, 2, "limit of 1 MB"),
    "aliases.yaml": (load_glossary, ALIASES.encode, "aliases.*1 MB"),
    "merges.yaml": (load_glossary, MERGES.encode, "aliases.*1 MB"),
    "endless.yaml": (load_glossary, lambda: b"factors: &a [*a]", "aliases.*1 MB"),
    "deep.yaml": (load_glossary, lambda: b"- " * 100_000, "50 levels"),
    "large.json": (read_words, 101, "limit of 100 MB"),
    "deep.json": (read_words, lambda: b"[" * MB, "nested too deeply"),
    "Rao2024_deep.json": (evaluation, lambda: b'{"a":' * MB, "nested too deeply"),
    "large.TextGrid": (read_words, 101, "limit of 100 MB"),
    "swollen.txt.gz": (read_book, lambda: gzip.compress(b"word " * MB) * 400, "256 MB"),
    "large.pdf": (lambda path: find_sources([path]), 501, "limit of 500 MB"),
    "large.bib": (lambda path: find_sources([path]), 21, "limit of 20 MB"),
    "swollen.pdf": (paper, lambda: one_page(swollen), "unpacked.*500 MB"),
    "repeating.pdf": (paper, lambda: one_page(self_repeating), "unpacked.*500 MB"),
    "pixels.pdf": (paper, lambda: one_page(vast_image), "500,000,000 pixels"),
    "pages.pdf": (paper, lambda: one_page(many_pages), "limit of 2000"),
    "deep.xml": (
        paper,
        lambda: b"<article><body>%s</body></article>" % (b"<p>" * 9999 + b"</p>" * 9999),
        "deeply",
    ),
    "deep.md": (paper, lambda: b"---\ntitle:\n%s\n---\nText." % (b"- " * 9999), "50 levels"),
    "aliases.md": (paper, lambda: f"---\n{ALIASES}title: *a11\n---\nText.".encode(), "aliases"),
}


@pytest.mark.parametrize("name", CASES)
def test_past_a_limit_the_refusal_needs_little_memory(tmp_path, name):
    read, content, message = CASES[name]
    path = tmp_path / name
    path.write_bytes(content() if callable(content) else b"")
    if not callable(content):
        os.truncate(path, content * MB)
    with memory_cap(), pytest.raises((InputError, UnitError), match=message):
        read(path)


class Trap:
    """Unpickled, it makes a folder."""

    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


def test_no_file_runs_code(tmp_path):
    sprung = tmp_path / "sprung"
    np.save(tmp_path / "scan.npy", np.array([Trap(sprung)]))
    np.savez(tmp_path / "checkpoint.npz", weights=np.array([Trap(sprung)]))
    (tmp_path / "glossary.yaml").write_text(f"name: !!python/object/apply:os.mkdir ['{sprung}']")
    with pytest.raises(InputError):
        open_scan([tmp_path / "scan.npy"], None)
    with pytest.raises(InputError):
        load_glossary(tmp_path / "glossary.yaml")
    with open_store(tmp_path, create=True) as store:
        store.save("key", Arrays(file="checkpoint.npz"))
        with pytest.raises((InputError, ValueError)):
            ArtifactStore(store).load_all("key")
    assert not sprung.exists()
    np.load(tmp_path / "scan.npy", allow_pickle=True)
    assert sprung.exists()
