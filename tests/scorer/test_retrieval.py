import pytest

from predcouncil.agents.scorer.evidence import look_up
from predcouncil.agents.scorer.retrieval import Retriever
from predcouncil.pipelines.literature.councils import load_council
from predcouncil.schemas.paper import Paper, Passage

GAMMA, AMPA = 15, 13


@pytest.fixture(scope="module")
def retrieve(hpc):
    retriever = Retriever(load_council("light").retriever)

    def search(*texts, factors=hpc.factors):
        passages = [Passage(id=n, section="Results", page=1, text=text) for n, text in enumerate(texts, 1)]
        paper = Paper(source="p", title="P", passages=passages)
        return paper, retriever((paper, hpc), factors)

    return search


def test_a_factor_is_raised_by_its_own_subject_and_not_by_the_fields_common_words(retrieve):
    wanted = "Errors of prediction travelled forward in gamma-band oscillations."
    paper, found = retrieve("The brain computes prediction errors.", f"The mice were awake. {wanted}")
    assert found[GAMMA].raised
    assert look_up(paper, found[GAMMA].excerpts[0]).quote == wanted
    assert not found[AMPA].raised


@pytest.mark.parametrize(
    "text", ["Salt slowed the rise of the dough (p < 0.01).", "It is so or not.", "Why?"]
)
def test_unrelated_or_empty_text_raises_nothing(retrieve, text):
    assert not any(shortlist.raised for shortlist in retrieve(text)[1])


def test_a_factors_shortlist_does_not_depend_on_the_others(retrieve, hpc):
    texts = "Gamma oscillations carried the error.", "Beta rhythms carried predictions to the lower areas."
    assert retrieve(*texts, factors=[hpc.factors[GAMMA]])[1] == [retrieve(*texts)[1][GAMMA]]
