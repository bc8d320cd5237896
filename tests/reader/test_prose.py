"""Sentences, hyphens and bylines."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from predcouncil.agents.reader.document import clean
from predcouncil.agents.reader.front_matter import find_doi, first_author
from predcouncil.agents.reader.hyphens import Dehyphenator
from predcouncil.agents.sentences import sentence_spans


@pytest.mark.parametrize(
    "marked",
    [
        "Roe et al. (2010) found it.|Roe et al. 2011 did not.",
        "It was shown by Roe et al.|We agree.",
        "See Fig. 2 and Figs. S1, S2.|Eq. 3 holds, e.g. In vivo.",
        "J. R. Roe saw 3.5 ms.|It was p = .05.|12 mice were used.",
        "It is in cortex.12,13|Others differ.¹⁴|It is known.[4]|So it goes.",
        "It grew (n = 3. See above).|Did it?|Yes!|“It did.”|Then it fell.",
        "We used E. coli and S. cerevisiae.|mRNA rose.|α-waves fell.",
        "Deviant vs. Standard tones differ in area V1.|They do in panel B.|The end.",
        "1. Stimuli came from Acme Inc. (Boston).|They lasted 5 s.|Then (they stopped.|It ended.",
        "Patients had MS.|Controls did not.|The mean was 0.5.|Rates rose.",
    ],
)
def test_sentences(marked):
    text = marked.replace("|", " ")
    assert [text[start:end] for start, end in sentence_spans(text)] == marked.split("|")


@given(st.text("Aa1 .?()[]”\n"))
def test_sentences_lose_nothing(text):
    pieces = [text[start:end] for start, end in sentence_spans(text)]
    assert all(piece == piece.strip() != "" for piece in pieces)
    assert " ".join(pieces).split() == text.split()


@pytest.mark.parametrize(
    ("first", "second", "whole"),
    [
        ("a pre-", "diction", "a prediction"),
        ("top-", "down", "top-down"),
        ("feed-", "forward", "feed-forward"),
        ("stimulus-", "response", "stimulus-response"),
        ("inhibi-", "tory", "inhibitory"),
        ("GABA-", "releasing", "GABA-releasing"),
        ("pre-", "and postsynaptic", "pre- and postsynaptic"),
        ("soft\u00ad", "ware", "software"),
        ("pages 3–", "5", "pages 3–5"),
    ],
)
def test_a_line_end_hyphen_follows_the_papers_spelling(first, second, whole):
    paper = ["A feed-forward prediction of the response to a stimulus", first, second]
    assert Dehyphenator(paper).join(first, second) == whole


def test_ligatures_accents_and_invisible_characters():
    assert clean("e\ufb00ect\u200b of\u00a0 nai¨ve caf´e") == "effect of naïve café"


@pytest.mark.parametrize(
    ("byline", "surname"),
    [
        ("Given A. Surname1,2*, Other Name3", "Surname"),
        ("Given van der Surname and Other Name", "van der Surname"),
        ("GIVEN SURNAME • OTHER NAME", "Surname"),
        ("Surname AB, Name C", "Surname"),
        ("Department of Invention", None),
    ],
)
def test_first_author(byline, surname):
    assert first_author(byline) == surname


def test_the_doi_is_the_papers_and_not_a_figures():
    assert find_doi(["DOI: 10.5555/x.7.001", "DOI: 10.5555/x.7.002", "(doi:10.5555/x.7)."]) == "10.5555/x.7"
    assert find_doi(["arXiv:3101.00001v2 [q-bio.NC]"]) == "10.48550/arXiv.3101.00001"
