"""PDFs whose true text is known, because the tests set them."""

import io

import pymupdf
import pytest
from PIL import Image

from predcouncil.agents.reader.read import read_paper
from tests.reader.typesetting import DOI, TITLE, Layout, caption, content, note, typeset

LAYOUTS = {
    "one column": Layout(),
    "two justified columns": Layout(columns=2, size=9, justified=True, numbered=True),
    "three columns": Layout(columns=3, size=8.5, font="helv", heading_font="heit", raster=True),
    "manuscript": Layout(size=12, leading=2, heading_size=14, line_numbers=True, figures_last=True),
    "spaced paragraphs": Layout(font="helv", indent=False, caption_above=True, page=(612, 792)),
    "lines out of order": Layout(columns=2, size=9, shuffled=True),
}
SECTIONS = [
    "Abstract",
    "Introduction",
    "Results > Responses by layer",
    "Results > Effects of repetition",
    "Discussion",
    "Methods",
]
SENTENCES = [
    sentence
    for heading, _, paragraphs in content()
    if heading not in ("Acknowledgements", "References")
    for paragraph in paragraphs
    for sentence in paragraph
]


@pytest.fixture(scope="module", params=LAYOUTS)
def case(request):
    pdf, figures = typeset(LAYOUTS[request.param])
    return pdf, figures, read_paper("invented.pdf", pdf)


def test_the_text_is_every_sentence_in_order_and_nothing_else(case):
    passages = [passage for passage in case[2].paper.passages if passage.kind == "text"]
    assert " ".join(passage.text for passage in passages) == " ".join(SENTENCES)
    assert all(any(sentence in passage.text for passage in passages) for sentence in SENTENCES)
    assert list(dict.fromkeys(passage.section for passage in passages)) == SECTIONS


def test_the_front_page_is_read(case):
    paper = case[2].paper
    assert (paper.title, paper.doi, paper.year, paper.first_author) == (TITLE, DOI, 2031, None)


def test_each_figure_is_cropped_whole_with_its_caption(case):
    _, figures, reading = case
    assert [figure.caption for figure in reading.paper.figures] == [caption(1), caption(2)]
    for figure in reading.paper.figures:
        page, panels = figures[figure.label]
        width, height = (side * 72 / 150 for side in Image.open(io.BytesIO(reading.crops[figure.image])).size)
        assert figure.page == page
        assert 0 <= width - panels.width < 12
        assert 12 <= height - panels.height < 24  # with the axis labels


def test_each_word_is_on_the_page_that_it_is_said_to_be_on(case):
    pdf, _, reading = case
    words = [{word[4] for word in page.get_text("words")} for page in pymupdf.open(stream=pdf)]
    assert any(passage.page_breaks for passage in reading.paper.passages)
    for passage in reading.paper.passages:
        offset = 0
        for word in passage.text.split(" "):
            assert word in words[passage.page_at(offset) - 1]
            offset += len(word) + 1


@pytest.mark.parametrize("declared", [True, False])
def test_a_turned_page_reads_like_an_upright_one(declared):
    source, _ = typeset(Layout())
    upright, turned = pymupdf.open(stream=source), pymupdf.open()
    for page in upright:
        sheet = turned.new_page(width=page.rect.height, height=page.rect.width)
        sheet.show_pdf_page(sheet.rect, upright, page.number, rotate=90)
        sheet.set_rotation(90 * declared)
    expected, found = read_paper("a.pdf", source), read_paper("a.pdf", turned.tobytes())
    assert found.paper == expected.paper
    for name, png in expected.crops.items():
        one, other = (
            Image.open(io.BytesIO(crop)).resize((8, 4)).tobytes() for crop in (png, found.crops[name])
        )
        assert max(abs(a - b) for a, b in zip(one, other, strict=True)) < 30


FIRST = "Neurons fired more to the rare tone than to the common one. The effect was largest in layer 2."
SECOND = "No such effect was found in V1."


@pytest.mark.parametrize("heading_font", ["hebo", "helv"])
def test_a_short_note_with_headings(heading_font):
    blocks = [("Lab note on tones", "hebo", 15), ("What we saw", heading_font, 11), (FIRST, "helv", 11)]
    paper = read_paper("n.pdf", note(*blocks, ("Caveats", heading_font, 11), (SECOND, "helv", 11))).paper
    assert paper.title == "Lab note on tones"
    assert [(p.section, p.text) for p in paper.passages] == [("What we saw", FIRST), ("Caveats", SECOND)]


def test_a_note_in_one_font_with_no_spacing():
    text = f"Lab note on tones\nAbstract\n{FIRST}\nResults\n{SECOND}"
    paper = read_paper("n.pdf", note((text, "helv", 11))).paper
    assert paper.title == "Lab note on tones"
    assert [(p.section, p.text) for p in paper.passages] == [("Abstract", FIRST), ("Results", SECOND)]


@pytest.mark.parametrize("text", [f"{FIRST} {SECOND}", SECOND, "Gamma rose."])
def test_a_note_with_no_title_or_headings(text):
    paper = read_paper("my note.pdf", note((text, "tiro", 12))).paper
    assert paper.title == "my note"
    assert [(p.section, p.page, p.text) for p in paper.passages] == [("Introduction", 1, text)]


def test_a_sentence_that_opens_with_a_figure_is_no_caption():
    text = "Figure 1 shows that the response to the rare tone grew over the session."
    paper = read_paper("n.pdf", note((FIRST, "helv", 11), (text, "helv", 11))).paper
    assert not paper.figures
    assert [passage.text for passage in paper.passages] == [FIRST, text]


def test_a_table_is_kept_as_rows():
    pdf = pymupdf.open(stream=note((FIRST, "helv", 11), ("Table 1. Firing rates.", "hebo", 9)))
    for y, row in zip((150, 164, 178), ("Layer Rare Common", "Upper 12.5 4.0", "Deep 6.1 5.9"), strict=True):
        for x, cell in zip((60, 160, 260), row.split(), strict=True):
            pdf[0].insert_text((x, y - 22), cell, fontsize=9)
    table = read_paper("n.pdf", pdf.tobytes()).paper.passages[-1]
    assert table.kind == "table"
    assert table.text == "Table 1. Firing rates.\nLayer | Rare | Common\nUpper | 12.5 | 4.0\nDeep | 6.1 | 5.9"


@pytest.mark.parametrize(
    "text",
    [
        "In MT, responses to the rare tone were larger than to the common one (Invented Society, 2020).",
        "Published studies from 2020 onwards agree that the response to the rare tone is the larger.",
    ],
)
def test_text_that_opens_like_a_reference_or_a_date_is_kept(text):
    paper = read_paper("n.pdf", note((FIRST, "helv", 11), (text, "helv", 11))).paper
    assert paper.passages[-1].text == text


def test_a_reference_list_with_no_heading_is_left_out():
    entry = (
        "1. Surname, A. B. & Name, C. The response to a rare tone in an invented cortex. J. Inv. 1, 2 (2020)."
    )
    paper = read_paper("n.pdf", note((FIRST, "helv", 11), (entry, "helv", 11))).paper
    assert [passage.text for passage in paper.passages] == [FIRST]


def test_an_equations_number_does_not_join_the_next_column():
    pdf = pymupdf.open()
    page = pdf.new_page()
    page.insert_textbox((60, 100, 290, 300), f"{FIRST} " * 3, fontsize=9, align=pymupdf.TEXT_ALIGN_JUSTIFY)
    page.insert_textbox((304, 100, 534, 400), f"{SECOND} " * 20, fontsize=9)
    baseline = page.get_text("dict", clip=(300, 0, 595, 842))["blocks"][-1]["lines"][-2]["spans"][0][
        "origin"
    ][1]
    page.insert_text((290 - pymupdf.get_text_length("(1)", fontsize=9), baseline), "(1)", fontsize=9)
    text = " ".join(passage.text for passage in read_paper("n.pdf", pdf.tobytes()).paper.passages)
    assert (text.count(FIRST), text.count(SECOND), text.count("(1)")) == (3, 20, 0)
