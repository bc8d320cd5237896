"""JATS, Markdown and text, and paper.md."""

import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from predcouncil.agents.reader.read import read_paper
from predcouncil.errors import UnitError
from predcouncil.files.markdown import to_markdown
from predcouncil.schemas.paper import Figure, Paper, Passage

ABSTRACT = "We recorded from naïve mice while they heard tones. Rare tones drove the larger response."
RESULT = "Responses were 3.5 µV larger in the upper layers (p < 0.01) – as the café’s theory had predicted."
CAPTION = "Figure 1. Responses by layer."
METHOD = "Spikes were recorded with silicon probes."
DOCUMENTS = {
    "a.md": f"""# Rare tones

doi:10.5555/x.1 (2031)

## Abstract

{ABSTRACT}

**Keywords:** tones, mice

## Results

### By layer

{RESULT.replace("upper", "*upper*")}

{CAPTION}

## References

1. A cited work (2020).

## Methods

{METHOD}
""",
    "a.txt": f"""Rare tones

doi:10.5555/x.1 (2031)

ABSTRACT
{textwrap.fill(ABSTRACT, 60)}

1. Results

1.1 By layer

{textwrap.fill(RESULT, 60)}

{CAPTION}

References

[1] A cited work (2020).

Methods

{METHOD}
""",
    "a.xml": f"""<!DOCTYPE article PUBLIC "-//NLM//DTD JATS//EN" "JATS.dtd"><article><front><article-meta>
<article-id pub-id-type="doi">10.5555/x.1</article-id><pub-date><year>2031</year></pub-date>
<title-group><article-title>Rare <italic>tones</italic></article-title></title-group>
<abstract><p>{ABSTRACT}</p></abstract></article-meta></front><body>
<sec><title>Results</title><sec><title>By layer</title>
<p>{RESULT.replace("<", "&lt;").replace("–", "&ndash;")}
<fig><label>Figure 1.</label><caption><title>Responses by layer.</title></caption></fig></p></sec></sec>
<sec><title>Methods</title><p>{METHOD}</p></sec></body>
<back><ack><p>We thank the mice.</p></ack>
<ref-list><ref>A cited work (2020).</ref></ref-list></back></article>""",
}


@pytest.mark.parametrize("name", DOCUMENTS)
def test_each_format_gives_the_same_paper(name):
    paper = read_paper(name, DOCUMENTS[name].encode()).paper
    assert (paper.title, paper.doi, paper.year, paper.type) == (
        "Rare tones",
        "10.5555/x.1",
        2031,
        "empirical",
    )
    assert [(p.id, p.section, p.kind, p.text) for p in paper.passages] == [
        (1, "Abstract", "text", ABSTRACT),
        (2, "Results > By layer", "text", RESULT),
        (3, "Results > By layer", "figure", CAPTION),
        (4, "Methods", "text", METHOD),
    ]
    assert paper.figures == (Figure(label="Figure 1", caption=CAPTION, page=None, image=None),)


@pytest.mark.parametrize("name", ["a.md", "a.txt"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_on_windows_reads_the_same(name, encoding):
    saved = DOCUMENTS[name].replace("\n", "\r\n").encode(encoding)
    assert read_paper(name, saved) == read_paper(name, DOCUMENTS[name].encode())


def test_markdown_front_block_and_table():
    text = f"---\ntitle: Rare tones\ndate: 2031-04-02\n---\n{METHOD}\n\nLayer | Rate\n---|---\nDeep | 6\n"
    paper = read_paper("a.md", text.encode()).paper
    assert (paper.title, paper.year) == ("Rare tones", 2031)
    assert [(p.kind, p.text) for p in paper.passages] == [
        ("text", METHOD),
        ("table", "Layer | Rate\nDeep | 6"),
    ]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Results\n\nSpikes were recorded in six mice.", "empirical"),
        ("Results\n\nWe simulated a circuit. Our model adapts.", "computational"),
        ("Background\n\nIn this review we weigh the theories.", "review"),
        ("Neurons fired more to the rare tone in our mice.", "empirical"),
    ],
)
def test_study_type(text, kind):
    assert read_paper("a.txt", text.encode()).paper.type == kind


@given(st.lists(st.integers(2, 150), min_size=1, max_size=12))
def test_passages_are_whole_sentences_within_the_limit(lengths):
    sentences = [f"Word{' word' * (length - 1)}." for length in lengths]
    passages = read_paper("a.md", f"# Results\n\n{' '.join(sentences)}".encode()).paper.passages
    assert " ".join(passage.text for passage in passages) == " ".join(sentences)
    for passage in passages:
        assert passage.text.endswith(".")
        assert len(passage.text.split()) <= 120 or passage.text in sentences


@given(st.lists(st.sampled_from([*DOCUMENTS["a.md"].split("\n"), "---", "|", "#", "a: b", "\x00", "<p>"])))
@pytest.mark.parametrize("name", ["a.md", "a.txt"])
def test_any_text_gives_numbered_passages_or_a_cause(name, lines):
    try:
        passages = read_paper(name, "\n".join(lines).encode()).paper.passages
    except UnitError as error:
        cause = str(error)
    else:
        cause = ""
        assert [passage.id for passage in passages] == list(range(1, len(passages) + 1))
    assert not cause or any(word in cause for word in ("empty", "text", "YAML"))


def test_paper_md_is_verbatim_inert_and_marks_what_is_generated():
    markup = "We wrote <img src=x> and ![a](b.png) and ``` here."
    paper = Paper(
        source="a.pdf",
        title="A <b>title</b>",
        figures=(
            Figure(
                label="Figure 1", caption=CAPTION, page=2, image="figure-1.png", description="Two <bars>."
            ),
        ),
        passages=(
            Passage(id=1, section="Results > By layer", page=1, text=RESULT),
            Passage(
                id=2, section="Results > By layer", page=2, text=CAPTION, kind="figure", figure="Figure 1"
            ),
            Passage(id=3, section="Methods", page=2, text=markup),
        ),
    )
    text = to_markdown(paper)
    order = ["## Results", "### By layer", f"**[1]** (p. 1) {RESULT}", CAPTION, "Generated by", "Two", markup]
    assert sorted(order, key=text.index) == order
    html = MarkdownIt().render(text)
    assert html.count("<img") == html.count('<img src="figure-1.png"') == 1
    assert "<b>" not in html
    assert "<bars>" not in html
