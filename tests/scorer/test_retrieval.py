"""Retrieval with the real embedding model, and the abbreviations that it spells out."""

import pytest

from predcouncil.agents.scorer.abbreviations import Abbreviations
from predcouncil.agents.scorer.judge import Judge
from predcouncil.agents.scorer.prompts import PassagePrompts
from predcouncil.agents.scorer.rate import rate
from predcouncil.engines.registry import load_engine
from predcouncil.schemas.council import Council, Member
from tests.engines.tiny import SMOL
from tests.scorer.small_study import assert_mirrored, paper_of, swapped
from tests.scripted import real_retriever

GAMMA = 15
WANTED = "Errors of prediction travelled forward in gamma-band oscillations."


@pytest.fixture(scope="module")
def retrieve():
    return real_retriever(Council(members=[Member(name="m", model="m")]).retriever)


@pytest.mark.parametrize(
    ("text", "meanings"),
    [
        ("We played global oddballs (GOs) to mice.", {"GO": "global oddballs"}),
        ("The mismatch negativity (MMN; Fig. 2) grew.", {"MMN": "mismatch negativity"}),
        ("We imaged parvalbumin (PV+) cells.", {"PV": "parvalbumin"}),
        ("A local field potential (LFP), or low firing point (LFP).", {"LFP": "local field potential"}),
        ("Rates rose in two areas (Smith, 2020) of the cortex (left).", {}),
        ("We used a microscope (XYZ).", {}),
    ],
)
def test_an_abbreviation_is_known_where_the_paper_defines_it(text, meanings):
    assert Abbreviations(paper_of(text)).meanings == meanings


def test_a_judge_is_told_the_abbreviations_that_a_passage_leaves_unexplained():
    paper = paper_of("We played a global oddball (GO).", "GO-evoked rates rose.", "We go on to show it.")
    told = ["GO = global oddball" in PassagePrompts(paper).prefix(passage) for passage in paper.passages]
    assert told == [False, True, False]


def test_the_passage_about_a_factor_comes_first_and_so_does_its_sentence(retrieve, hpc):
    paper = paper_of("The brain computes prediction errors.", f"The mice were awake. {WANTED}")
    [found] = retrieve(paper, [hpc.factors[GAMMA]])
    best = found.passages[0]
    assert (best.passage, paper.passages[1].text[slice(*best.sentences[0])]) == (2, WANTED)


def test_a_passage_is_found_through_the_papers_own_abbreviations(retrieve, hpc):
    defined = "We measured gamma oscillations (GOS) and feedforward prediction errors (FPE)."
    paper = paper_of("ABC carried XYZ.", defined, "GOS carried FPE.")
    [found] = retrieve(paper, [hpc.factors[GAMMA]])
    relevance = {each.passage: each.relevance for each in found.passages}
    assert relevance[3] > 0.75 * relevance[2] > 2 * relevance.get(1, 0)


@pytest.mark.parametrize(
    "texts", [["Salt slowed the rise of the dough (p < 0.01)."], ["It is so or not."], ["Why?"], []]
)
def test_unrelated_or_empty_text_gets_no_passage(retrieve, hpc, texts):
    assert [found.passages for found in retrieve(paper_of(*texts), hpc.factors)] == [()] * len(hpc.factors)


def test_a_factors_shortlist_does_not_depend_on_the_others(retrieve, hpc):
    paper = paper_of(WANTED, "Beta rhythms carried predictions to the lower areas.")
    assert retrieve(paper, [hpc.factors[GAMMA]]) == [retrieve(paper, hpc.factors)[GAMMA]]


def test_swapping_claim_and_opposite_negates_a_real_models_scores_exactly(retrieve, hpc):
    paper = paper_of(f"The mice were awake. {WANTED}", "Gamma oscillations carried no error (p = 0.8).")

    def cells(factor):
        # A new engine, as in a new job: what is in the cache alters rounding.
        judge = Judge(load_engine(SMOL.model_copy(update={"precision": "auto"})))
        [answer] = rate(judge, paper, hpc, {factor: retrieve(paper, [factor])[0]})
        return answer.cells

    forward = cells(hpc.factors[GAMMA])
    assert any(cell.score for cell in forward)
    assert_mirrored(forward, cells(swapped(hpc.factors[GAMMA])))
