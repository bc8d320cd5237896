"""Quotes in their passages, and the evidence that a score does not rest on: in the page and `explain`."""

import numpy as np
import pytest

from predcouncil.api.reporting import report_map
from predcouncil.schemas.answer import Answer, Cell, Evidence, OtherEvidence
from predcouncil.schemas.paper import Paper, Passage
from predcouncil.store.database import open_store
from tests.jobs.commands import predcouncil
from tests.maps import glossary_of, scores_of, write_map

# Before the quote: markup of both kinds, and a letter that JavaScript counts as two.
BEFORE = "With \U0001d45d [bold]fixed[/bold] </script><b id=injected>we</b> began. "
TEXTS = [
    f"{BEFORE}Gain fell. So it goes.",
    "In rats it was otherwise. Gain rose.",
    "Some hold that rates fall. We did not look.",
    "The cages were clean.",
    "Nobody cites this passage.",
]


def quote(passage, words):
    return Evidence(passage=passage, section="Results", page=passage, quote=words)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    conflict = OtherEvidence(role="conflicting", evidence=quote(2, "Gain rose."))
    mention = OtherEvidence(role="mentioned", evidence=quote(3, "Some hold that rates fall."))
    withdrawn = OtherEvidence(role="unconfirmed", evidence=quote(4, TEXTS[3]))
    scored = Cell(context="all", factor=1, score=0.3, evidence=quote(1, "Gain fell."))
    answers = [
        [
            scored.model_copy(update={"other": (conflict, mention)}),
            Cell(context="all", factor=2, other=[mention]),
            Cell(context="all", factor=3, score=1, evidence=quote(1, "Words of an earlier reading.")),
        ],
        [scored, Cell(context="all", factor=2, other=[mention, withdrawn]), Cell(context="all", factor=3)],
    ]
    passages = [Passage(id=n, section="Results", page=n, text=text) for n, text in enumerate(TEXTS, 1)]
    papers = {"s00": Paper(source="s00.pdf", title="", passages=passages)}
    scores = scores_of(glossary_of(1, 0, 3), np.full((1, 2, 1, 3), np.nan))
    folder = write_map(tmp_path_factory.mktemp("map"), scores, papers=papers)
    with open_store(folder, write=True) as store:
        for m, cells in enumerate(answers):
            store.forget(f"0/m{m}")
            store.save(f"0/m{m}", Answer(cells=cells))
    report_map(folder, permutations=0)
    return folder


@pytest.fixture(scope="module")
def dialog(folder, visit):
    page = visit(folder)
    page.locator("#table-studies").get_by_role("button", name="s00").click()
    yield page.locator("dialog")
    assert (page.locator("#injected").count(), page.faults) == (0, [])


def test_a_quote_is_highlighted_within_its_passage(dialog):
    block = dialog.locator("[data-factor='1'] .deciding")
    assert block.locator(".passage").text_content() == TEXTS[0]
    assert block.locator("mark").text_content() == "Gain fell."
    assert "cited by m0, m1" in block.inner_text()


def test_a_quote_that_its_passage_no_longer_has_stands_alone(dialog):
    assert dialog.locator("[data-factor='3'] .passage").text_content() == "Words of an earlier reading."


def test_a_mixed_cell_is_marked_and_shows_both_sides(dialog):
    row = dialog.locator("[data-factor='1']")
    assert ["mixed" in cell for cell in row.locator("tr").first.locator("td").all_inner_texts()] == [
        True,
        False,
    ]
    assert row.locator(".conflicting").inner_text().startswith("Conflicting")
    assert row.locator(".conflicting mark").inner_text() == "Gain rose."
    assert not row.locator(".mentioned").is_visible()


def test_a_factor_that_is_not_addressed_keeps_its_passages_collapsed(dialog):
    block = dialog.locator(".hypothesis > .uncounted")
    assert block.inner_text() == "F02 Factor 1: 1 only mentioned, 1 unconfirmed"
    block.locator("summary").click()
    for words in ("cited or hypothesised", TEXTS[2], "marked by m0, m1", "Unconfirmed", TEXTS[3]):
        assert words in block.inner_text()


def test_the_page_holds_each_cited_passage_once_and_no_other(folder):
    page = (folder / "report.html").read_text()
    assert [page.count(words) for words in ("Gain fell.", "Some hold", "Nobody cites")] == [1, 1, 0]


def test_explain_shows_the_same(folder):
    mixed, silent = (predcouncil("explain", folder, "s00", factor) for factor in (1, 2))
    assert mixed.count(f"{BEFORE}“Gain fell.” So it goes.") == mixed.count("+0.30 (mixed)") == 1
    assert mixed.count("“Gain fell.”") == 2
    assert "Conflicting (takes the other side):\n      In rats it was otherwise. “Gain rose.”" in mixed
    for words in (
        "not addressed",
        "Only mentioned",
        "“Some hold that rates fall.” We did not",
        "Unconfirmed",
    ):
        assert words in silent
