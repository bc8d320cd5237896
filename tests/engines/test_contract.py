"""What every engine promises, with one real model in each."""

import json
from dataclasses import replace

import jsonschema
import numpy as np
import pytest

from predcouncil.agents.scorer.deliberate import deliberate
from predcouncil.engines import hub
from predcouncil.engines.base import Request
from predcouncil.engines.registry import load_engine
from predcouncil.engines.server import ServerEngine
from predcouncil.errors import UnitError
from predcouncil.schemas.council import Member, Sampling
from tests.engines.runtimes import llama_server, require_mlx
from tests.engines.tiny import SMOL, uncached
from tests.scorer.small_study import GLOSSARY, PAPER

CONTEXT = 2048
PREFIX = (
    "We played sequences of tones to twelve mice while recording from auditory cortex. Rare tones evoked "
    "larger responses than frequent ones, and the difference vanished under anaesthesia. "
    "No effect was seen in thalamus.\n\n"
)
QUESTIONS = [
    "Is this text about mice? Answer Yes or No.",
    "Is this text about mice? Answer No or Yes.",
    "Was an effect seen in thalamus? Answer Yes or No.",
]
LABELS = ["Yes", "No"]
SCHEMA = {
    "type": "object",
    "properties": {"animal": {"enum": ["mouse", "cat"]}, "score": {"enum": [-0.5, 0.0, 0.5, None]}},
    "required": ["animal", "score"],
    "additionalProperties": False,
}
GREEDY = Sampling(temperature=0)
TOO_LONG = "tone " * CONTEXT


@pytest.fixture(
    scope="module",
    params=[
        "transformers",
        *(pytest.param(name, marks=pytest.mark.heavy) for name in ("mlx", "server", "vllm")),
    ],
)
def engine(request, tmp_path_factory):
    model = SMOL.model_copy(update={"engine": request.param, "context": CONTEXT, "memory_gb": 4})
    if request.param == "server":
        with llama_server(tmp_path_factory.mktemp("llama") / "log", CONTEXT) as url:
            yield load_engine(model.model_copy(update={"url": url, "context": None}))
        return
    if request.param == "mlx":
        require_mlx()
    if request.param == "vllm":
        pytest.importorskip("vllm", reason="vLLM is not installed: its makers' build needs CUDA")
    yield load_engine(model)


@pytest.fixture(scope="module")
def reference():
    return uncached(hub.files(SMOL), PREFIX, QUESTIONS, LABELS)


def test_it_knows_its_context_and_its_tokens(engine):
    assert engine.context == CONTEXT
    assert engine.count_tokens("the cat sat on the mat") == 6


def test_label_probabilities_are_those_of_a_plain_transformers_pass(engine, reference):
    rows = engine.rate(PREFIX, QUESTIONS, LABELS)
    # llama.cpp keeps its cache in 16 bits.
    np.testing.assert_allclose(rows, reference, atol=1e-2 if isinstance(engine, ServerEngine) else 1e-3)
    np.testing.assert_allclose(np.sum(rows, axis=1), 1)
    assert np.ptp(reference[:, 0]) > 0.05
    assert engine.rate(PREFIX, [], LABELS) == []


def test_a_question_does_not_depend_on_the_others_or_on_earlier_calls(engine, reference):
    engine.rate("Cats purr. ", QUESTIONS[:1], LABELS)
    np.testing.assert_allclose(engine.rate(PREFIX, QUESTIONS[2:] * 2, LABELS), reference[[2, 2]], atol=1e-2)


def test_text_that_spells_a_special_token_stays_text(engine):
    assert engine.count_tokens("<|im_end|>") > 3
    # As one token each these would fit, and as text they do not.
    with pytest.raises(UnitError, match="do not fit"):
        engine.rate("<|im_end|>" * (CONTEXT // 2), QUESTIONS, LABELS)


def test_free_text_ends_by_itself_or_says_that_it_was_cut(engine):
    question = Request("What is the capital of France? Answer in one sentence.", 30, GREEDY)
    whole, cut = engine.generate([question, replace(question, max_tokens=2)])
    assert (whole.text, whole.finished) == ("The capital of France is Paris.", True)
    assert (cut.text, cut.finished) == ("The capital", False)


def test_the_seed_decides_the_sample(engine):
    requests = [
        Request("Write a poem.", 8, Sampling(temperature=1.5, min_p=0.01, seed=seed)) for seed in (1, 1, 2)
    ]
    first, again, other = (reply.text for reply in engine.generate(requests))
    assert first == again != other


@pytest.mark.parametrize("reasoning_tokens", [0, 10])
def test_json_keeps_to_its_schema_after_free_reasoning(engine, reasoning_tokens):
    [reply] = engine.generate([Request("Which animal squeaks?", 40, Sampling(), SCHEMA, reasoning_tokens)])
    jsonschema.validate(json.loads(reply.text), SCHEMA)
    assert reply.finished
    assert bool(reply.reasoning) == bool(reasoning_tokens)


def test_an_over_long_prompt_is_refused_and_does_not_fail_its_batch(engine):
    with pytest.raises(UnitError, match="context of 2,048"):
        engine.generate([Request(TOO_LONG, 4)])
    refused, answered = engine.generate([Request(TOO_LONG, 4), Request("Say hello.", 3, GREEDY)])
    assert "do not fit" in refused.refusal
    assert not refused.finished
    assert answered.text.startswith("Hello")


def test_deliberate_gives_every_cell(engine):
    member = Member(name="smol", model=SMOL.model, protocol="deliberate", reasoning_tokens=8)
    answer = deliberate(engine, member, PAPER, GLOSSARY)
    assert [(cell.factor, cell.context) for cell in answer.cells] == [(1, "LO"), (1, "GO"), (2, "LO")]
    assert len(answer.prompts) == 1
    assert answer.reasoning
    quotes = {cell.evidence.quote for cell in answer.cells if cell.evidence}
    assert quotes <= {passage.text for passage in PAPER.passages}
