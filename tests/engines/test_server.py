"""The guard on where papers go, and the faults that servers are known for, injected on loopback."""

import base64
import socket
from contextlib import ExitStack
from io import BytesIO
from itertools import chain, repeat

import pytest
from PIL import Image

from predcouncil.engines import server_client, server_replies
from predcouncil.engines.base import Request
from predcouncil.engines.registry import load_engine
from predcouncil.engines.server_address import loopback_url, require_local
from predcouncil.errors import InputError, MemberError, StallError, UnitError
from predcouncil.schemas.council import Model
from tests.engines.faulty import ANSWER, faulty_server, likeliest
from tests.engines.runtimes import llama_server

ASK = Request("Score the paper.", 50, schema={"type": "object"})


def at(url, **settings):
    return Model(**{"engine": "server", "model": "judge", "url": url} | settings)


@pytest.fixture
def serve():
    with ExitStack() as servers:
        yield lambda *content, **faults: servers.enter_context(faulty_server(*content, **faults))


@pytest.fixture
def impatient(monkeypatch):
    """Half a second without progress is a stall, and 1,000 characters of prompt earn one more second."""
    monkeypatch.setattr(server_replies, "_BASE_TIMEOUT_SECONDS", 0.5)
    monkeypatch.setattr(server_replies, "_SLOWEST_CHARACTERS_A_SECOND", 1000)


@pytest.fixture
def no_network(monkeypatch):
    for name in ("socket", "getaddrinfo", "gethostbyname"):
        monkeypatch.setattr(socket, name, lambda *_, **__: pytest.fail("the guard used the network"))


@pytest.mark.usefixtures("no_network")
@pytest.mark.parametrize(
    "host",
    [
        "models.example",
        "192.0.2.1",
        "0.0.0.0",
        "[2001:db8::1]",
        "127.0.0.1.example",
        "localhost.example",
        "127.0.0.1@models.example",
    ],
)
def test_a_server_elsewhere_needs_the_councils_word(host):
    with pytest.raises(InputError, match="allow_remote"):
        require_local(at(f"http://{host}:8080/v1"))
    require_local(at(f"http://{host}:8080/v1", allow_remote=True))


@pytest.mark.usefixtures("no_network")
@pytest.mark.parametrize(
    ("url", "used"),
    [
        ("http://LocalHost:11434/v1", "http://127.0.0.1:11434/v1"),
        ("http://[::1]:8080/v1/", "http://[::1]:8080/v1/"),
        ("http://models.example\\@127.0.0.2/v1", "http://127.0.0.2/v1"),
    ],
)
def test_loopback_is_reached_by_its_address(url, used):
    require_local(at(url))
    assert loopback_url(at(url)) == used


@pytest.mark.parametrize(
    "url", [None, "127.0.0.1:8080", "ftp://127.0.0.1", "http://127.0.0.1:port", "http://[::1"]
)
def test_a_bad_url_is_named(url):
    with pytest.raises(InputError, match="needs a `url`"):
        require_local(at(url, allow_remote=True))


def test_a_model_that_ollama_runs_in_its_cloud_is_not_local():
    with pytest.raises(InputError, match="cloud"):
        require_local(at("http://127.0.0.1:11434/v1", model="gpt-oss:120b-cloud"))


def test_proxy_variables_and_an_openai_key_are_ignored(serve, monkeypatch):
    server, proxy = serve(), serve()
    for name in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
        monkeypatch.setenv(name, proxy.url.removesuffix("/v1"))
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("OPENAI_API_KEY", "not-for-this-server")
    assert load_engine(at(server.url)).generate([ASK])[0].text == ANSWER
    assert not proxy.seen
    assert "not-for-this-server" not in str(server.seen)


def test_a_redirect_is_not_followed(serve):
    other = serve()
    with pytest.raises(UnitError, match="redirects"):
        load_engine(at(serve(redirect=f"{other.url}/chat/completions").url)).generate([ASK])
    assert not other.seen


def test_what_is_missing_is_named_at_the_start(serve):
    with pytest.raises(InputError, match="set `context`"):
        load_engine(at(serve(models=[{"id": "judge:latest"}, {"id": "other"}]).url))
    with pytest.raises(InputError, match="It has one, two"):
        load_engine(at(serve(models=[{"id": "one"}, {"id": "two"}]).url))
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="No model server answers"):
            load_engine(at(f"http://127.0.0.1:{deaf.getsockname()[1]}/v1"))


@pytest.mark.parametrize(
    ("content", "fields", "reasoning"),
    [
        (f'<think>\nPerhaps {{"score": 1}}.\n</think>\n{ANSWER}', None, 'Perhaps {"score": 1}.'),
        (f"Hmm.</think>{ANSWER}", None, "Hmm."),
        (f"Here {{it}} is:\n```json\n{ANSWER}\n```\nAnything else?", None, ""),
        (None, {"reasoning": ANSWER}, ""),
        ("", {"reasoning_content": f"So: {ANSWER}"}, "So:"),
    ],
    ids=["thinking tags", "closing tag alone", "prose", "reasoning field", "reasoning_content field"],
)
def test_the_json_is_found_wherever_the_server_puts_it(serve, content, fields, reasoning):
    [reply] = load_engine(at(serve(content, fields=fields).url)).generate([ASK])
    assert (reply.text, reply.reasoning, reply.finished) == (ANSWER, reasoning, True)


@pytest.mark.parametrize(
    "content", [ANSWER[:-1] + "\n " * 500, f"<think>A draft: {ANSWER}"], ids=["white space", "thought"]
)
def test_a_loop_to_the_limit_is_no_answer(serve, content):
    server = serve(content, finish="length")
    [reply] = load_engine(at(server.url)).generate([ASK])
    assert not reply.finished
    assert any(stop in "\n " * 500 for stop in server.seen[-1][2]["stop"])


@pytest.mark.parametrize("tokenizes", [True, False])
def test_a_prompt_that_the_server_cuts_in_silence_is_caught(serve, tokenizes):
    engine = load_engine(at(serve(keeps=300, tokenizes=tokenizes).url))
    assert engine.generate([Request("word " * 200, 5)])[0].text == ANSWER
    with pytest.raises(UnitError, match="cut the prompt to 300 tokens"):
        engine.generate([Request("word " * 301, 5)])
    with pytest.raises(UnitError, match="cut the prompt to 300 tokens"):
        engine.rate("word " * 301, ["Is it?"], ["Yes", "No"])


def test_an_image_travels_inside_the_request(serve):
    server, jpeg = serve("A red square."), BytesIO()
    Image.new("RGB", (8, 6), "red").save(jpeg, "JPEG")
    [reply] = load_engine(at(server.url), vision=True).generate([Request("Well?", 9, image=jpeg.getvalue())])
    kind, _, encoded = server.seen[-1][2]["messages"][0]["content"][0]["image_url"]["url"].partition(",")
    sent = Image.open(BytesIO(base64.b64decode(encoded)))
    assert (kind, sent.format, sent.size) == ("data:image/png;base64", "PNG", (8, 6))
    assert reply.text == "A red square."


def test_a_server_that_counts_nothing_is_not_trusted(serve):
    with pytest.raises(UnitError, match="no token usage"):
        load_engine(at(serve(keeps=None).url)).generate([ASK])


def test_labels_are_read_from_the_likeliest_tokens(serve):
    engine = load_engine(at(serve(logprobs=likeliest({"Yes": 0.6, "May": 0.3, "The": 0.1})).url))
    assert engine.rate("", ["Is it?"], ["Yes", "No", "Maybe"]) == [pytest.approx([0.6, 0.1, 0.3])]
    with pytest.raises(UnitError, match="none of True, False"):
        engine.rate("", ["Is it?"], ["True", "False"])
    with pytest.raises(MemberError, match="protocol: deliberate"):
        load_engine(at(serve().url)).rate("", ["Is it?"], ["Yes", "No"])


@pytest.mark.usefixtures("impatient")
@pytest.mark.parametrize(
    "faults",
    [
        {"stalls": lambda path, body: "chat" in path},
        {"edit": lambda pieces: chain(pieces[:2], repeat({"choices": [{"delta": {"content": ""}}]}))},
    ],
    ids=["from the start", "mid-answer, with the connection kept busy"],
)
def test_a_stall_is_named_and_a_long_prompt_does_not_prolong_it(serve, faults):
    server = serve(pause=0.01, **faults)
    with pytest.raises(StallError, match=f"{server.url} made no progress for 0 s"):
        load_engine(at(server.url)).generate([Request("lengthy" * 10_000, 5), ASK])
    assert len([path for path, *_ in server.seen if "chat" in path]) <= 2


@pytest.mark.usefixtures("impatient")
def test_a_server_that_never_ends_its_reading_has_time_by_the_prompts_length(serve):
    engine = load_engine(at(serve(stalls=lambda path, body: "stream" in body).url))
    with pytest.raises(StallError, match="no progress for 1 s"):
        engine.generate([Request("word " * 100, 5)])


@pytest.mark.usefixtures("impatient")
def test_a_slow_server_has_any_time_while_it_reads_or_writes(serve):
    reading = [{"choices": [], "prompt_progress": {"processed": n}} for n in range(8)]
    server = serve(pause=0.1, edit=lambda pieces: reading + pieces)
    assert load_engine(at(server.url)).generate([ASK])[0].text == ANSWER


def test_a_stall_in_counting_tokens_is_not_taken_for_a_server_that_cannot_count(serve, monkeypatch):
    monkeypatch.setattr(server_client, "_LOOKUP_SECONDS", 0.2)
    with pytest.raises(StallError, match="stopped counting"):
        load_engine(at(serve(stalls=lambda path, body: True).url))


def test_half_an_answer_is_no_answer(serve):
    with pytest.raises(UnitError, match="broke off"):
        load_engine(at(serve(edit=lambda pieces: pieces[:4]).url)).generate([ASK])


@pytest.mark.heavy
def test_a_real_server_is_checked_without_its_tokenizer(tmp_path):
    with llama_server(tmp_path / "log", 512) as url:
        engine = load_engine(at(url))
        text = "Rare tones (n = 124) evoked larger responses in supragranular layers, p < 0.001. " * 4
        exact = engine.count_tokens(text)
        engine._counts = False
        assert exact <= engine.count_tokens(text) < 1.5 * exact
        assert engine.generate([Request(text, 3)])[0].text
        with pytest.raises(UnitError, match="do not fit"):
            engine.generate([Request(text, 400)])
