import random

import pymupdf
import pytest

from predcouncil.agents.reader import limits
from predcouncil.agents.reader.read import read_paper
from predcouncil.agents.reader.sources import has_tesseract, reader_version
from predcouncil.errors import UnitError
from tests.reader.typesetting import Layout, note, scanned, typeset

TEXT = (
    "Neurons fired more to the rare tone than to the common one. The effect was largest in the upper layers."
)
NOTE = note(("A note on tones", "hebo", 18), ("Results", "hebo", 13), (TEXT, "helv", 11))
needs_tesseract = pytest.mark.skipif(not has_tesseract(), reason="Tesseract is not installed")


def encrypted(**passwords):
    return pymupdf.open(stream=NOTE).tobytes(encryption=pymupdf.PDF_ENCRYPT_AES_256, **passwords)


def blank(pages):
    pdf = pymupdf.open()
    for _ in range(pages):
        pdf.new_page()
    return pdf


@pytest.fixture
def no_tesseract(monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("TESSDATA_PREFIX", raising=False)


BAD = {
    "no bytes": ("a.pdf", lambda: b"", "empty"),
    "blank": ("a.pdf", lambda: blank(2).tobytes(), "empty"),
    "noise": ("a.pdf", lambda: random.Random(0).randbytes(5000), "corrupt"),
    "noise after a header": ("a.pdf", lambda: b"%PDF-1.7\n" + random.Random(0).randbytes(5000), "corrupt"),
    "cut short": ("a.pdf", lambda: NOTE[: len(NOTE) * 3 // 4], "corrupt"),
    "paywall": ("a.pdf", lambda: b"<!DOCTYPE html><html>Sign in</html>", "web page"),
    "password": ("a.pdf", lambda: encrypted(user_pw="x", owner_pw="y"), "encrypted"),
    "too many pages": ("a.pdf", lambda: blank(limits.MAX_PAGES + 1).tobytes(), "2001 pages, over the limit"),
    "too many bytes": ("a.txt", lambda: b"a" * (limits.MAX_TEXT_BYTES + 1), "over the limit of 20 MB"),
    "binary": ("a.txt", lambda: random.Random(0).randbytes(5000), "not text"),
    "spaces": ("a.md", lambda: b" \n\n ", "no running text"),
    "other XML": ("a.xml", lambda: b"<settings/>", "no JATS article"),
    "cut XML": ("a.xml", lambda: b"<article><body>", "damaged"),
    "entities": ("a.xml", lambda: b'<!DOCTYPE a [<!ENTITY e "text">]><article>&e;</article>', "entities"),
    "deep XML": (
        "a.xml",
        lambda: b"<article><body>%s</body></article>" % (b"<sec>" * 5000 + b"</sec>" * 5000),
        "deeply",
    ),
    "other format": ("a.docx", lambda: b"PK", "not a format"),
}


@pytest.mark.parametrize("case", BAD)
def test_a_bad_file_is_refused_with_its_cause(case):
    name, content, cause = BAD[case]
    with pytest.raises(UnitError, match=cause):
        read_paper(name, content())


def test_an_image_past_the_limit_is_refused_before_it_is_decoded():
    pdf = pymupdf.open(stream=scanned(NOTE))
    for side in ("Width", "Height"):
        pdf.xref_set_key(pdf[0].get_images()[0][0], side, "60000")
    with pytest.raises(UnitError, match="pixels"):
        read_paper("a.pdf", pdf.tobytes())


def test_an_owner_password_alone_does_not_stop_reading():
    assert read_paper("a.pdf", encrypted(owner_pw="y", permissions=0)) == read_paper("a.pdf", NOTE)


@pytest.mark.usefixtures("no_tesseract")
def test_without_tesseract_a_scan_is_named():
    with pytest.raises(UnitError, match=r"image-only.*install Tesseract"):
        read_paper("a.pdf", scanned(NOTE))
    assert read_paper("a.pdf", scanned(typeset(Layout())[0], pages={2})).paper.unread_pages == (2,)


@needs_tesseract
def test_with_tesseract_a_scan_reads_like_its_original():
    assert read_paper("a.pdf", scanned(NOTE)) == read_paper("a.pdf", NOTE)


@needs_tesseract
def test_the_version_tells_whether_scans_are_read(request):
    with_ocr = reader_version()
    request.getfixturevalue("no_tesseract")
    assert reader_version() != with_ocr


@pytest.mark.usefixtures("no_tesseract")
def test_damage_anywhere_gives_a_reading_or_a_cause():
    source = pymupdf.open(stream=typeset(Layout(size=7, columns=2))[0]).tobytes(expand=255)
    outcomes = set()
    for seed in range(25):
        rng, damaged = random.Random(seed), bytearray(source)
        for _ in range(rng.choice([20, 300, 20_000])):
            damaged[rng.randrange(len(damaged))] = rng.randrange(256)
        try:
            outcomes.add(bool(read_paper("a.pdf", bytes(damaged)).paper.passages))
        except UnitError:
            outcomes.add(False)
    assert outcomes == {True, False}
