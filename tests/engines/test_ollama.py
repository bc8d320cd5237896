"""The probe that a server gets when its engine loads, a council from Ollama's names, and a real Ollama."""

import json
import os
import socket
import subprocess
import sys

import jsonschema
import numpy as np
import pytest

from predcouncil.engines import hub
from predcouncil.engines import server as server_engine
from predcouncil.engines.base import Request
from predcouncil.engines.ollama import ollama_council
from predcouncil.engines.registry import load_engine
from predcouncil.engines.server_probe import ONE_TOKEN, QUESTION
from predcouncil.engines.server_replies import text_and_reasoning
from predcouncil.errors import InputError, MemberError, UnitError
from predcouncil.schemas.council import Member, Sampling
from tests.engines.faulty import choice_of, faulty_server, is_probe, likeliest
from tests.engines.runtimes import GGUF, OLLAMA, ollama_server
from tests.engines.test_contract import LABELS, PREFIX, QUESTIONS, SCHEMA
from tests.engines.tiny import SMOL, uncached
from tests.jobs.isolation import assert_loopback_only, require_tracing, traced

YES = likeliest({"Yes": 0.6, "No": 0.2})
PROSE = choice_of("Okay", logprobs=likeliest({"Okay": 0.9, "Yes": 0.001}))
THOUGHTS = {
    "a tag": choice_of("<think>"),
    "a field": choice_of("", fields={"reasoning": "Yes"}, logprobs=YES),
    "swallowed": choice_of(""),
}
# SmolLM2's own template, with a thought that is opened unless Ollama is told not to think.
THINKER = f'''FROM {GGUF}
PARAMETER num_thread 1
TEMPLATE """<|im_start|>system
You are a helpful AI assistant named SmolLM, trained by Hugging Face<|im_end|>
{{{{ range .Messages }}}}<|im_start|>{{{{ .Role }}}}
{{{{ if .Thinking }}}}<think>{{{{ .Thinking }}}}</think>{{{{ end }}}}{{{{ .Content }}}}<|im_end|>
{{{{ end }}}}<|im_start|>assistant
{{{{ if .Think }}}}<think>
{{{{ end }}}}"""
'''


def member(server, **settings):
    return Member(**{"name": "judge", "engine": "server", "model": "judge", "url": server.url} | settings)


def prompts(server):
    return [body for path, _, body in server.seen if "chat" in path]


def like_ollama(loaded=True, **tag):
    entry = {"name": "judge:latest"}
    listed = {"/api/ps": [entry | {"context_length": 2048}] * loaded, "/api/tags": [entry | tag]}
    return faulty_server("Yes", logprobs=YES, models=[{"id": "judge:latest"}], tokenizes=False, ollama=listed)


def test_a_server_that_answers_at_once_is_asked_once_and_gets_no_new_option():
    with faulty_server("Yes", logprobs=YES) as server:
        engine = load_engine(member(server))
        assert len(prompts(server)) == 1
        engine.rate("", ["Is it?"], LABELS)
    assert len(prompts(server)) == 2
    assert prompts(server)[-1]["chat_template_kwargs"] == {"enable_thinking": False}
    assert "reasoning_effort" not in str(server.seen)


@pytest.mark.parametrize("thought", THOUGHTS.values(), ids=THOUGHTS)
def test_the_switch_that_stops_a_thought_is_found_and_left_out_for_reasoning(thought):
    with faulty_server(
        "Yes", logprobs=YES, instead=lambda body: "reasoning_effort" not in body and thought
    ) as server:
        engine = load_engine(member(server))
        assert engine.rate("", ["Is it?"], LABELS) == [pytest.approx([0.75, 0.25])]
        engine.generate([Request("Well?", 9, schema=SCHEMA, reasoning_tokens=9)])
    assert [body.get("reasoning_effort") for body in prompts(server)[-2:]] == [None, "none"]


@pytest.mark.parametrize("is_strict", [False, True])
@pytest.mark.parametrize(
    ("choice", "cause"),
    [
        *((thought, "thinks before it answers") for thought in THOUGHTS.values()),
        (choice_of("Yes"), "no token probabilities"),
        (PROSE, "begin with 'Okay'"),
    ],
)
def test_what_cannot_rate_is_refused_at_once_and_may_still_deliberate(choice, cause, is_strict):
    faults = {
        "instead": lambda body: choice,
        "rejects": lambda body: is_strict and "reasoning_effort" in body,
    }
    with faulty_server(**faults) as server:
        with pytest.raises(MemberError, match=f"{cause}.*protocol: deliberate"):
            load_engine(member(server))
        load_engine(member(server, protocol="deliberate")).generate([Request("Well?", 9)])


def test_a_model_that_passes_the_probe_and_answers_no_passage_is_refused():
    with faulty_server("Yes", logprobs=YES, instead=lambda body: not is_probe(body) and PROSE) as server:
        engine = load_engine(member(server))
        for passage in ("One.", "Two."):
            engine.rate(passage, ["Is it?"], LABELS)
        with pytest.raises(MemberError, match="would mean nothing"):
            engine.rate("Three.", ["Is it?"], LABELS)


def test_a_busy_server_is_probed_later(monkeypatch):
    monkeypatch.setattr(server_engine, "_PROBE_SECONDS", 0.3)
    with faulty_server("<think>", stalls=lambda path, body: "chat" in path) as server:
        engine = load_engine(member(server))
        server.stalls = lambda path, body: False
        with pytest.raises(MemberError, match="thinks"):
            engine.rate("", ["Is it?"], LABELS)


@pytest.mark.parametrize(
    ("loaded", "asked", "context"),
    [(True, None, 2048), (True, 9000, 2048), (True, 100, 100), (False, None, 4096), (False, 9000, 9000)],
)
def test_ollamas_context_is_that_of_the_loaded_model(loaded, asked, context):
    with like_ollama(loaded) as server:
        assert load_engine(member(server, model="Judge", context=asked)).context == context


def test_only_a_prompt_that_could_be_cut_costs_more_requests():
    with like_ollama() as server:
        engine = load_engine(member(server))
        engine.rate("word " * 100, ["Is it?"], LABELS)
        assert len(prompts(server)) == 2
        server.keeps = 2048
        with pytest.raises(UnitError, match="OLLAMA_CONTEXT_LENGTH"):
            engine.rate("a " * 2048, ["Is it?"], LABELS)


def test_what_ollama_lacks_is_named():
    with like_ollama() as server:
        with pytest.raises(InputError, match="`ollama pull other`"):
            load_engine(member(server, model="other"))
        with pytest.raises(MemberError, match=r"2,048 tokens.*OLLAMA_CONTEXT_LENGTH"):
            load_engine(member(server, protocol="deliberate"))


def test_a_cloud_model_under_a_local_name_gets_no_prompt():
    with like_ollama(remote_host="https://models.example") as server:
        with pytest.raises(InputError, match="Ollama's cloud"):
            load_engine(member(server))
        assert not prompts(server)


@pytest.fixture
def host(monkeypatch):
    """Sets OLLAMA_HOST, and fails the test if anything is contacted."""
    for name in ("socket", "getaddrinfo", "gethostbyname"):
        monkeypatch.setattr(socket, name, lambda *_, **__: pytest.fail("the council used the network"))
    monkeypatch.delenv("OLLAMA_HOST", raising=False)
    return lambda value: monkeypatch.setenv("OLLAMA_HOST", value)


@pytest.mark.usefixtures("host")
def test_a_list_of_names_is_a_council():
    council = ollama_council("qwen3:8b, lab/judge")
    assert [(each.name, each.model) for each in council.members] == [("qwen3:8b",) * 2, ("lab/judge",) * 2]
    settings = {(each.engine, each.protocol, each.url) for each in council.members}
    assert settings == {("server", "rate", "http://127.0.0.1:11434/v1")}
    assert council.vision is None


@pytest.mark.parametrize(
    ("value", "address"),
    [
        ("", "http://127.0.0.1:11434"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        (":1234", "http://127.0.0.1:1234"),
        (' "localhost:1234" ', "http://localhost:1234"),
        ("127.0.0.2:66000", "http://127.0.0.2:11434"),
        ("::1", "http://[::1]:11434"),
        ("[::1]", "http://[::1]:11434"),
        ("[::]:1234", "http://[::1]:1234"),
        ("http://127.0.0.1", "http://127.0.0.1:80"),
        ("https://127.0.0.1/ollama/", "https://127.0.0.1:443/ollama"),
    ],
)
def test_ollama_host_is_read_as_ollama_reads_it(host, value, address):
    host(value)
    assert ollama_council("judge").members[0].url == f"{address}/v1"


@pytest.mark.parametrize(
    ("value", "names", "cause"),
    [
        ("models.example", "judge", "not loopback"),
        ("192.0.2.1:11434", "judge", "not loopback"),
        ("", "judge,gpt-oss:120b-cloud", "cloud"),
        ("", "", "ollama list"),
        ("", "judge,", "ollama list"),
        ("", "judge,judge", "two members"),
        ("", ",".join("abcdefghijk"), "10"),
    ],
)
def test_a_council_that_cannot_be_is_refused(host, value, names, cause):
    host(value)
    with pytest.raises(InputError, match=cause):
        ollama_council(names)


@pytest.mark.heavy
def test_a_thinking_model_in_a_real_ollama(request, monkeypatch, tmp_path):
    if not (OLLAMA.exists() and GGUF.exists()):
        pytest.skip("Ollama is not installed: run .ci/engines")
    if "PREDCOUNCIL_TEST_ISOLATED" not in os.environ:
        # Ollama must have no network, so this test runs itself again where there is none.
        require_tracing()
        again = [sys.executable, "-m", "pytest", f"{__file__}::{request.node.name}", "-p", "no:cacheprovider"]
        env = os.environ | {"PREDCOUNCIL_TEST_ISOLATED": "1", "HF_HUB_OFFLINE": "1"}
        subprocess.run([*traced(tmp_path / "trace"), *again], env=env, check=True)
        assert_loopback_only(tmp_path / "trace")
        return
    with ollama_server(tmp_path, 512, {"thinker": THINKER}) as address:
        monkeypatch.setenv("OLLAMA_HOST", address)
        engine = load_engine(ollama_council("thinker").members[0])
        assert engine.context == 512
        # The switch that other servers take leaves this model thinking.
        ignored = {"chat_template_kwargs": {"enable_thinking": False}}
        assert not text_and_reasoning(engine._client.chat(QUESTION, 0, extra_body=ignored, **ONE_TOKEN))[0]
        expected = uncached(hub.files(SMOL), PREFIX, QUESTIONS, LABELS)
        np.testing.assert_allclose(engine.rate(PREFIX, QUESTIONS, LABELS), expected, atol=1e-2)
        [reply] = engine.generate([Request("Which animal squeaks?", 40, Sampling(), SCHEMA, 10)])
        jsonschema.validate(json.loads(reply.text), SCHEMA)
        assert reply.reasoning
        with pytest.raises(UnitError, match=r"cut the prompt to 512 tokens.*OLLAMA_CONTEXT_LENGTH"):
            engine.rate("tone " * 600, QUESTIONS, LABELS)
        with pytest.raises(InputError, match="`ollama pull other`"):
            load_engine(ollama_council("other").members[0])
