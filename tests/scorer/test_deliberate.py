"""The protocol above the engines, with faults injected. Real models run it in the engines' contract."""

import json
import subprocess
import sys

import pytest
from llguidance import LLMatcher

from predcouncil.agents.scorer.deliberate import ATTEMPTS, deliberate
from predcouncil.agents.scorer.deliberate_schema import answer_schema, cells, longest_answer, schema_errors
from predcouncil.agents.scorer.paper_text import GENERATED, paper_text
from predcouncil.agents.scorer.prompts import in_context, question
from predcouncil.engines.base import Reply
from predcouncil.engines.decoding import json_grammar
from predcouncil.engines.registry import load_engine
from predcouncil.errors import UnitError
from predcouncil.schemas.council import Member
from predcouncil.schemas.glossary import Glossary
from tests.engines.tiny import tiny_model
from tests.scorer.small_study import CAPTION, GLOSSARY, PAPER

MEMBER = Member(name="judge", model="judge", protocol="deliberate")
GOOD = {
    "F01 Gain": {"LO": None, "GO": {"passage": 3, "score": 0}, "in general": {"passage": 1, "score": 0.7}},
    "F02 Habituation": {"LO": {"passage": 2, "score": -0.3}, "in general": None},
}


class Scripted:
    """It confirms every passage that it cited, unless `verdicts` has some of its words."""

    def __init__(self, *replies, verdicts=None):
        self.replies, self.verdicts = iter(replies), verdicts or {}
        self.requests, self.checks = [], []

    def count_tokens(self, text):
        return len(text)

    def generate(self, requests):
        if "answer" in requests[0].schema["properties"]:
            self.checks += [request.prompt for request in requests]
            return [self.check(request.prompt) for request in requests]
        self.requests += requests
        return [next(self.replies)]

    def check(self, prompt):
        verdict = next((verdict for words, verdict in self.verdicts.items() if words in prompt), "Yes")
        return Reply(json.dumps({"answer": verdict}))


def changed(**slots):
    return Reply(json.dumps(GOOD | {"F02 Habituation": GOOD["F02 Habituation"] | slots}))


def test_quotes_are_looked_up_and_general_evidence_fills_in():
    engine = Scripted(Reply(json.dumps(GOOD), "Passage 1 shows it."))
    answer = deliberate(engine, MEMBER, PAPER, GLOSSARY)
    assert [
        (c.factor, c.context, c.score, c.general, c.evidence.page, c.evidence.quote) for c in answer.cells
    ] == [
        (1, "LO", 0.7, True, 2, "Gain fell for {expected} tones."),
        (1, "GO", 0, False, 4, "The global oddball left gain as it was."),
        (2, "LO", -0.3, False, 3, CAPTION),
    ]
    assert answer.cells[2].evidence.figure == "Figure 1"
    assert answer.reasoning == "Passage 1 shows it."
    [request] = engine.requests
    assert answer.prompts[0].replace("{paper}", paper_text(PAPER)) == request.prompt
    assert f"[2] {CAPTION}\n({GENERATED} A falling line.)" in request.prompt


def test_each_cited_passage_is_read_alone_against_the_side_that_was_scored():
    engine = Scripted(changed())
    deliberate(engine, MEMBER, PAPER, GLOSSARY)
    gain, habituation = GLOSSARY.factors
    general, local = engine.checks
    assert question(gain.claim) in general
    assert question(in_context(habituation.opposite, GLOSSARY.contexts[0])) in local
    assert [[passage.text in prompt for passage in PAPER.passages] for prompt in engine.checks] == [
        [True, False, False],
        [False, True, False],
    ]


@pytest.mark.parametrize("verdict", ["No", "Mentioned", "Unrelated"])
def test_a_score_that_its_passage_does_not_bear_out_is_withdrawn_and_the_passage_kept(verdict):
    answer = deliberate(Scripted(changed(), verdicts={CAPTION: verdict}), MEMBER, PAPER, GLOSSARY)
    assert [cell.score for cell in answer.cells] == [0.7, 0, None]
    assert [(each.role, each.evidence.quote) for each in answer.cells[2].other] == [("unconfirmed", CAPTION)]


def test_a_check_with_no_valid_answer_is_a_failure_and_no_verdict():
    with pytest.raises(UnitError, match="no valid answer"):
        deliberate(Scripted(changed(), verdicts={CAPTION: "Perhaps"}), MEMBER, PAPER, GLOSSARY)


def test_null_is_not_addressed_and_never_zero():
    cell = deliberate(Scripted(changed(LO=None)), MEMBER, PAPER, GLOSSARY).cells[2]
    assert (cell.score, cell.evidence, cell.general) == (None, None, False)


@pytest.mark.parametrize(
    ("reply", "told"),
    [
        (
            changed(LO={"passage": 9, "score": 1}),
            "F02 Habituation, LO: passage 9 is not a passage of the paper",
        ),
        (changed(LO={"passage": 1, "score": 85}), "score 85 is not from -1 to 1"),
        (changed(LO={"passage": 1, "score": 0.25}), "in steps of 0.1"),
        (changed(LO={"passage": True, "score": float("nan")}), "score NaN"),
        (changed(LO={"score": 1}), "'passage' is a required property"),
        (changed(GO=None), "'GO' was unexpected"),
        (Reply(json.dumps({"F01 Gain": GOOD["F01 Gain"]})), "'F02 Habituation' is a required property"),
        (Reply("[]"), "is not of type 'object'"),
        (Reply("The paper is good."), "not one complete JSON object"),
        (Reply('{"F01 Gain":' + " " * 99, finished=False), "ran to the token limit"),
    ],
)
def test_a_retry_tells_the_model_what_was_wrong(reply, told):
    engine = Scripted(reply, changed())
    answer = deliberate(engine, MEMBER, PAPER, GLOSSARY)
    first, second = engine.requests
    assert told in second.prompt.removeprefix(first.prompt)
    assert second.sampling.seed != first.sampling.seed
    assert (len(answer.cells), len(answer.prompts)) == (3, 2)
    assert told in answer.reasoning


def test_retries_are_bounded():
    engine = Scripted(*[changed(LO={"passage": 9, "score": 1})] * 9)
    with pytest.raises(UnitError, match="passage 9 is not"):
        deliberate(engine, MEMBER, PAPER, GLOSSARY)
    assert len(engine.requests) == ATTEMPTS


def test_a_glossary_with_no_contexts_has_one_slot():
    plain = Glossary(name="plain", hypotheses=GLOSSARY.hypotheses, factors=GLOSSARY.factors[:1])
    engine = Scripted(Reply('{"F01 Gain": {"all": {"passage": 1, "score": 1}}}'))
    [cell] = deliberate(engine, MEMBER, PAPER, plain).cells
    assert (cell.context, cell.score, cell.general) == ("all", 1, False)
    assert "in general" not in engine.requests[0].prompt


def test_the_shipped_glossary_gives_a_schema_that_can_be_enforced(hpc):
    schema, longest = answer_schema(hpc, PAPER), longest_answer(hpc, PAPER)
    assert LLMatcher.validate_grammar(json_grammar(schema)) == ""
    assert schema_errors(longest, schema) == []
    assert len(cells(longest, hpc, PAPER)) == 70


def test_the_protocol_imports_no_runtime():
    code = "import sys, predcouncil.agents.scorer.deliberate; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.heavy
def test_a_model_that_writes_at_random_still_gives_every_cell_of_the_shipped_glossary(hpc, tmp_path):
    engine = load_engine(tiny_model("llama", tmp_path, max_position_embeddings=8192, initializer_range=1.0))
    answer = deliberate(engine, MEMBER.model_copy(update={"reasoning_tokens": 5}), PAPER, hpc)
    assert (len(answer.cells), len(answer.prompts)) == (70, 1)
    assert len({(cell.score, cell.other) for cell in answer.cells}) > 3
