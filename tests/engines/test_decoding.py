"""Generation, against models that are as contrary as a model can be."""

import gc
import json
import sys

import numpy as np
import pytest
from transformers import DynamicCache

from predcouncil.engines import hub
from predcouncil.engines.base import Request
from predcouncil.engines.decoding import Decoder, sample
from predcouncil.engines.registry import load_engine
from predcouncil.engines.templates import ChatTemplate, load_tokenizer
from predcouncil.errors import InputError, UnitError
from predcouncil.schemas.council import Model, Sampling
from tests.engines.tiny import SMOL, tiny_model

SCHEMA = {
    "type": "object",
    "properties": {"a": {"enum": [0.5]}},
    "required": ["a"],
    "additionalProperties": False,
}


@pytest.fixture(scope="module")
def thinker():
    tokenizer = load_tokenizer(hub.files(SMOL))
    tokenizer.chat_template = "{{ messages[0].content }}<think>"
    template = ChatTemplate(tokenizer)
    return template, Decoder(template, 200, None)


def preferring(template, tokens):
    """Logits from an output layer that is wider than its vocabulary."""
    logits = np.zeros(len(template.tokenizer) + 100, np.float32)
    logits[tokens] = 50
    return logits


def test_a_model_that_only_wants_white_space_still_ends_its_json(thinker):
    template, decoder = thinker
    spaces = [template.encode(space)[0] for space in (" ", "\n", "\t", "    ")]
    reply = decoder.reply(Request("Hi", 20, schema=SCHEMA), lambda _: preferring(template, [*spaces, -1]))
    assert (reply.text, reply.finished) == ('{"a": 0.5}', True)


@pytest.mark.parametrize(
    ("budget", "reasoning", "seen"),
    [(30, "Let me see.", "Let me see.</think>\n\n"), (2, "Let me", "Let me\n</think>\n\n")],
)
def test_the_model_sees_its_reasoning_closed_before_its_answer(thinker, budget, reasoning, seen):
    template, decoder = thinker
    script, fed = iter(template.encode("Let me see.</think>")[:budget]), []

    def feed(tokens):
        fed.extend(tokens)
        return preferring(template, next(script, 0))

    reply = decoder.reply(Request("Hi", 20, schema=SCHEMA, reasoning_tokens=budget), feed)
    assert (reply.reasoning, json.loads(reply.text)) == (reasoning, {"a": 0.5})
    assert template.decode(fed).startswith(f"Hi<think>{seen}{{")


def test_a_schema_that_cannot_be_enforced_is_named(thinker):
    template, decoder = thinker
    with pytest.raises(UnitError, match="cannot be enforced"):
        decoder.reply(Request("Hi", 5, schema={"type": "nonsense"}), lambda _: preferring(template, 0))


@pytest.mark.parametrize(
    ("sampling", "odds"),
    [
        (Sampling(temperature=1, top_p=1, min_p=0), [0.5, 0.3, 0.15, 0.05]),
        (Sampling(temperature=1, top_p=0.7, min_p=0), [0.5, 0.3, 0, 0]),
        (Sampling(temperature=0.5, top_p=1, min_p=0.2), [0.25, 0.09, 0.0225, 0]),
    ],
)
def test_sampling_follows_its_settings(sampling, odds):
    logits, random = np.log(np.float32([0.5, 0.3, 0.15, 0.05])), np.random.default_rng(0)
    counts = np.bincount([sample(logits, sampling, random) for _ in range(3000)], minlength=4)
    np.testing.assert_allclose(counts / 3000, np.divide(odds, sum(odds)), atol=0.025)


def caches():
    return sum(type(held) is DynamicCache for held in gc.get_objects())


def test_only_the_last_prefix_cache_outlives_a_call(tmp_path):
    engine = load_engine(tiny_model("qwen3_5_text", tmp_path))
    gc.collect()
    before = caches()
    # With the collector off, a cache that a reference cycle holds would still be here.
    gc.disable()
    try:
        for prefix in ("A paper. ", "Another. "):
            engine.rate(prefix, ["Is it?", "Is it not?"], ["Yes", "No"])
        engine.generate([Request("Hi", 2)])
        assert caches() == before
    finally:
        gc.enable()


@pytest.mark.parametrize(
    ("engine", "module", "extra"), [("mlx", "predcouncil.engines.mlx_chat", "mlx"), ("vllm", "vllm", "cuda")]
)
def test_a_missing_runtime_gives_its_install_command(engine, module, extra, monkeypatch):
    monkeypatch.setattr("os.environ", {})
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InputError, match=rf'pip install "\.\[{extra}\]"'):
        load_engine(Model(engine=engine, model="any"))
