"""Published papers, against their manifest and their publisher's XML."""

import csv
import re

import pytest

from benchmarks.reading import broken, letters, true_sentences, words
from predcouncil.agents.reader.read import read_paper
from predcouncil.analysis.literature.versions import same_study


@pytest.fixture(scope="module")
def papers(data):
    files = sorted([*data.glob("papers/pdf/*.pdf"), *data.glob("papers/jats/*.xml")])
    return {file.name: read_paper(file.name, file.read_bytes(), render=False).paper for file in files}


@pytest.fixture(scope="module")
def pairs(papers):
    return {name: pdf for name in papers if name.endswith(".xml") and (pdf := name[:-3] + "pdf") in papers}


def test_front_matter_and_figures_match_the_manifest(data, papers):
    for row in csv.DictReader((data / "papers/manifest.csv").read_text(encoding="utf-8").splitlines()):
        paper = papers[row["file"]]
        for key in ("title", "first_author", "year", "doi"):
            assert str(getattr(paper, key)) == row[key]
        assert [f.label for f in paper.figures] == [
            f"Figure {n + 1}" for n in range(int(row["n_main_figures"]))
        ]
        assert {p.figure for p in paper.passages if p.kind == "figure"} == {f.label for f in paper.figures}
        assert paper.passages[0].section == "Abstract"
        # A reference that slips through shows by its volume and pages.
        assert not [
            p.text for p in paper.passages if re.search(r"\d, \d+–\d+(?:\. doi| \(\d{4}\)\.)", p.text)
        ]


@pytest.mark.parametrize("form", [letters, words])
def test_the_publishers_sentences_are_unbroken(data, papers, pairs, form):
    truth = {pdf: true_sentences(data / "papers/jats" / xml) for xml, pdf in pairs.items()}
    lost = sum(len(broken(truth[pdf], [p.text for p in papers[pdf].passages], form)) for pdf in truth)
    assert lost < 0.02 * sum(map(len, truth.values()))


def test_a_pdf_has_the_sections_of_its_xml(papers, pairs):
    for pair in pairs.items():
        xml, pdf = ({letters(p.section) for p in papers[name].passages if p.kind == "text"} for name in pair)
        assert pdf == xml


def test_only_a_pdf_and_its_xml_are_one_study(papers, pairs):
    assert len(pairs) == 3
    assert same_study(papers) == pairs
