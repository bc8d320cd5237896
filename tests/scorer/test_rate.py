"""The rules of `rate`. A scripted engine injects the right and wrong answers that judges give."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from predcouncil.agents.scorer.paper_text import GENERATED
from predcouncil.agents.scorer.prompts import NEGATION, about, question
from predcouncil.agents.scorer.validation import Validator
from predcouncil.errors import UnitError
from predcouncil.schemas.answer import Answer, Cell, Evidence, OtherEvidence
from tests.scorer.small_study import GLOSSARY, PAPER, assert_mirrored, paper_of, rated, swapped
from tests.scripted import AGAINST, FOR, MENTIONED, Scripted, says

GAIN, HABITUATION = GLOSSARY.factors
LO, GO = GLOSSARY.contexts
SILENT = ("Unrelated", "Unrelated")


def cells(*passages, factor=GAIN, **paper):
    """Each passage is (answers, context) or only answers, and is one sentence long."""
    script = {}
    for n, given_answers in enumerate(passages, 1):
        parts = given_answers if isinstance(given_answers[0], tuple) else [given_answers]
        script |= says(f"Finding {n}.", factor, *parts)
    texts = [f"Finding {n}." for n in range(1, len(passages) + 1)]
    return rated(Scripted(script), paper_of(*texts, **paper), factor)


def others(cell):
    return [(each.role, each.evidence.quote) for each in cell.other]


def test_silence_gives_no_score():
    for cell in cells(SILENT, SILENT):
        assert (cell.score, cell.evidence, cell.other, cell.shown) == (None, None, (), (1, 2))
        assert sum(value for _, value in cell.distribution) == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("answer", ["Yes", "No"])
def test_a_judge_that_gives_both_sides_one_answer_favours_neither(answer):
    assert not any(cell.score for cell in cells((answer, answer)))


def test_a_passage_that_only_mentions_the_claim_is_kept_and_places_nothing():
    for cell in cells(MENTIONED, SILENT):
        assert (cell.score, cell.evidence, others(cell)) == (None, None, [("mentioned", "Finding 1.")])


def test_a_null_result_refutes_however_often_the_hypothesis_was_stated():
    cell, _ = cells(MENTIONED, MENTIONED, AGAINST)
    assert cell.score == cells(AGAINST)[0].score == -cells(FOR)[0].score < 0
    assert cell.evidence.quote == "Finding 3."
    assert {role for role, _ in others(cell)} == {"mentioned"}


def test_a_claim_with_no_opposite_is_refuted_by_a_no_and_its_negation_is_never_asked():
    factor = GAIN.model_copy(update={"opposite": NEGATION.format(claim=GAIN.claim)})
    engine = Scripted({("p = 0.7", GAIN.claim): "No"})
    cell, _ = rated(engine, paper_of("Gain did not change (p = 0.7)."), factor)
    assert cell.score < 0
    assert question(factor.opposite) not in [asked for _, asked, _ in engine.asked]


def test_conflicting_passages_give_a_mixed_cell_that_shows_both():
    even, _ = cells(FOR, AGAINST)
    [(role, quote)] = others(even)
    # The second passage weighs 0.8 of the first, and one agreeing passage has a strength of 0.7.
    assert (even.score, role) == (pytest.approx(0.7 * (1 - 0.8) / (1 + 0.8), abs=1e-3), "conflicting")
    assert {even.evidence.quote, quote} == {"Finding 1.", "Finding 2."}
    assert even.distribution.mixed > 0.9
    leaning, _ = cells(AGAINST, FOR, AGAINST)
    assert cells(AGAINST, AGAINST)[0].score < leaning.score < 0
    assert others(leaning) == [("conflicting", "Finding 2.")]


def test_the_abstract_outweighs_two_other_passages_and_is_quoted():
    texts = [f"Finding {n}." for n in (1, 2, 3)]
    judge = Scripted(says(texts[0], GAIN, FOR) | says(texts[1], GAIN, FOR) | says(texts[2], GAIN, AGAINST))
    paper = paper_of(*texts)
    assert rated(judge, paper, GAIN)[0].score > 0
    passages = (*paper.passages[:2], paper.passages[2].model_copy(update={"section": "Abstract"}))
    cell, _ = rated(judge, paper.model_copy(update={"passages": passages}), GAIN)
    assert (cell.score < 0, cell.evidence.quote) == (True, "Finding 3.")


def test_general_evidence_counts_for_both_contexts_and_the_surest_passage_is_cited():
    less_sure = ([0.5, 0.02, 0.02, 0.46], "No")
    for cell in cells(SILENT, less_sure, FOR):
        assert (cell.general, cell.score > 0) == (True, True)
        assert (cell.evidence.quote, cell.evidence.page, cell.shown) == ("Finding 3.", 3, (1, 2, 3))


def test_evidence_about_one_context_counts_for_it_alone_and_outranks_general_evidence():
    local, other = cells((AGAINST, GO))
    assert (local.score, other.score < 0) == (None, True)
    local, other = cells(FOR, (AGAINST, GO))
    assert (local.score > 0, local.general, other.score < 0, other.general) == (True, True, True, False)
    assert cells((FOR, GO), factor=HABITUATION)[0].score is None


def test_the_judge_decides_the_context_whatever_words_the_passage_has():
    text = "Unlike the local oddball of earlier work, a broken rule lowered gain."
    local, other = rated(Scripted(says(text, GAIN, FOR, GO)), paper_of(text), GAIN)
    assert (local.score, other.score > 0, other.general) == (None, True, False)


def test_one_passage_can_support_in_one_context_and_refute_in_the_other():
    text = "Gain fell for the first kind of tone, but not for the second."
    script = says(text, GAIN, FOR, LO) | says(text, GAIN, AGAINST, GO)
    local, other = rated(Scripted(script), paper_of(text), GAIN)
    assert local.score == -other.score > 0
    assert local.other == other.other == ()


def test_contexts_are_asked_about_only_where_a_passage_takes_a_side():
    engine = Scripted(says("Finding 2.", GAIN, FOR))
    rated(engine, paper_of("Finding 1.", "Finding 2."), GAIN)
    [prefix] = [prefix for prefix, asked, _ in engine.asked if asked == question(about(LO))]
    assert "Finding 2." in prefix


def test_strength_grows_with_the_passages_that_agree():
    one, two, many = (cells(*[FOR] * count)[0].score for count in (1, 2, 8))
    assert 0 < one < two <= many <= 1


def test_a_quantitative_factor_reaches_full_strength_only_on_results():
    factor = GAIN.model_copy(update={"evidence": "quantitative"})
    reported, argued, reviewed = (
        cells(FOR, factor=factor, **paper)[0].score
        for paper in ({"section": "Results"}, {"section": "Discussion"}, {"type": "review"})
    )
    assert 0 < argued == reviewed < reported == cells(FOR, section="Discussion")[0].score


def test_relevance_bears_on_whether_a_passage_counts_and_not_on_its_side():
    unsure = ([0.48, 0.02, 0.02, 0.48], [0.02, 0.48, 0.02, 0.48])
    for answers, sign in ((unsure, 1), (unsure[::-1], -1)):
        engine, paper = Scripted(says("Finding", GAIN, answers)), paper_of("Finding 1.")
        assert rated(engine, paper, GAIN, relevance=0)[0].score is None
        assert rated(engine, paper, GAIN, relevance=1)[0].score * sign > 0


def test_the_quote_is_the_sentence_that_decides_alone():
    text = "Gain is thought to fall. It held in every mouse. We then stopped."
    script = says("It held", GAIN, AGAINST) | says("thought to", GAIN, MENTIONED)
    cell, _ = rated(Scripted(script), paper_of(text), GAIN)
    assert (cell.score < 0, cell.evidence.quote) == (True, "It held in every mouse.")


def test_where_no_sentence_is_enough_the_quote_is_the_best_and_its_better_neighbour():
    first, second = "We asked whether gain falls.", "It did."
    script = says(f"{first} {second}", GAIN, FOR)
    for words, weight in ((second, 0.2), (first, 0.1)):
        script |= says(words, GAIN, ([weight, 0, 0, 1 - weight], [0, weight, 0, 1 - weight]))
    cell, _ = rated(Scripted(script), paper_of(f"{first} {second} The mice slept."), GAIN)
    assert cell.evidence.quote == f"{first} {second}"


def test_a_score_that_no_quote_bears_out_is_withdrawn_and_its_quote_kept():
    text = "Mice ran. Then they slept. Later they ate."
    cell, _ = rated(Scripted(says(text, GAIN, FOR)), paper_of(text), GAIN)
    assert (cell.score, cell.evidence) == (None, None)
    assert others(cell) == [("unconfirmed", "Mice ran. Then they slept.")]


def test_the_quote_comes_from_a_lesser_passage_if_the_best_has_none():
    vague, plain = "Mice ran. Then they slept. Later they ate.", "We recorded. Gain fell by half."
    judge = Scripted(says(vague, GAIN, FOR) | says("Gain fell by half", GAIN, FOR))
    cell, _ = rated(judge, paper_of(vague, plain), GAIN)
    assert (cell.score > 0, cell.evidence.quote) == (True, "Gain fell by half.")


def test_a_figures_description_is_shown_as_generated_and_never_quoted():
    engine = Scripted(says(f"{GENERATED} A falling line.", GAIN, FOR))
    cell, _ = rated(engine, PAPER, GAIN)
    assert (cell.score > 0, cell.evidence.figure) == (True, "Figure 1")
    assert "falling line" not in cell.evidence.quote


class Erratic:
    """Any answer at all, but always the same one to the same prompt."""

    def __init__(self, seed):
        self.seed = seed

    def rate(self, prefix, questions, labels):
        draws = [random.Random(f"{self.seed}{prefix}{asked}") for asked in questions]
        rows = [[draw.choice([0.001, 0.001, 1, draw.random()]) for _ in labels] for draw in draws]
        return [[each / sum(row) for each in row] for row in rows]


@given(
    seed=st.integers(0, 10**6),
    opposite=st.sampled_from(["Gain holds.", "No.", "Gain never falls.", NEGATION.format(claim=GAIN.claim)]),
    evidence=st.sampled_from(["qualitative", "quantitative"]),
    section=st.sampled_from(["Results", "Discussion"]),
    count=st.integers(1, 6),
    relevance=st.none() | st.floats(0.2, 0.8),
)
def test_swapping_claim_and_opposite_negates_every_score_exactly(
    seed, opposite, evidence, section, count, relevance
):
    factor = GAIN.model_copy(update={"opposite": opposite, "evidence": evidence})
    texts = [f"Mouse {n} slept. Its gain was {n}. We went home." for n in range(count)]
    paper = paper_of(*texts, section=section)
    assert_mirrored(*(rated(Erratic(seed), paper, each, relevance) for each in (factor, swapped(factor))))


def test_the_validator_refuses_a_cell_out_of_scope_a_missing_one_and_a_made_up_quote():
    made_up = Evidence(passage=1, section="Results", page=2, quote="Gain soared.")
    mention = OtherEvidence(role="mentioned", evidence=made_up)
    faulty = [
        ("schema", [Cell(context="GO", factor=2)]),
        ("each of its cells", []),
        ("not in passage", [Cell(context="LO", factor=2, score=1, evidence=made_up)]),
        ("not in passage", [Cell(context="LO", factor=2, other=[mention])]),
    ]
    for message, given_cells in faulty:
        with pytest.raises(UnitError, match=message):
            Validator(GLOSSARY).check(Answer(cells=given_cells), [HABITUATION], PAPER)
