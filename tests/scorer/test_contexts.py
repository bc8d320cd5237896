import pytest

from predcouncil.agents.scorer.contexts import ContextFinder


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("Local deviants evoked a response.", ("LO",)),
        ("The global-oddball response was late.", ("GO",)),
        ("Both local and global oddballs did so.", ("LO", "GO")),
        ("It held for local but not for global violations.", ("LO", "GO")),
        ("We used the local–global oddball paradigm.", ("LO", "GO")),
        ("Local field potentials showed a global decline.", ()),
        ("Area LO responded on GO trials.", ()),
    ],
)
def test_a_context_is_named_by_its_terms(hpc, text, named):
    assert ContextFinder(hpc.contexts, text).named_in(text) == named


def test_an_abbreviation_counts_where_the_paper_spells_it_out(hpc):
    assert ContextFinder(hpc.contexts, "global oddballs (GO)").named_in(
        "GO evoked none, as we go on to show."
    ) == ("GO",)


def test_a_sentence_continues_the_one_before_it_or_its_heading(hpc):
    sentences = [
        "Rates fell.",
        "Global oddballs differed.",
        "Rates rose.",
        "Local and global oddballs.",
        "So.",
    ]
    found = ContextFinder(hpc.contexts, "").of_sentences("Results > Local oddballs", sentences)
    assert found == [("LO",), ("GO",), ("GO",), ("LO", "GO"), ()]
