from copy import copy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from predcouncil.engines import hub
from predcouncil.engines.templates import ChatTemplate, load_tokenizer
from predcouncil.errors import InputError
from tests.engines.tiny import SMOL

TURN = "U:{{ messages[0].content }}|A:"
SWITCH = "{% if enable_thinking is false %}"
pieces = st.lists(
    st.sampled_from(["tone", "s", " ", "\n", ".", "1", "é", "<|im_end|>", "<|im_", "end|>", "-" * 250])
)
texts = pieces.map("".join)


@pytest.fixture(scope="module")
def smol():
    return ChatTemplate(load_tokenizer(hub.files(SMOL)))


def with_template(smol, source):
    tokenizer = copy(smol.tokenizer)
    tokenizer.chat_template = source
    return ChatTemplate(tokenizer)


@given(prefix=texts, questions=st.lists(texts, min_size=1, max_size=4))
def test_a_prefix_tokenised_once_gives_each_prompts_own_tokens(smol, prefix, questions):
    stem, branches = smol.prompts(prefix, questions, 10**6)
    assert all(branches)
    assert [stem + branch for branch in branches] == [
        smol.prompt(prefix + question) for question in questions
    ]
    ends = smol.tokenizer.eos_token_id
    assert {(stem + branch).count(ends) for branch in branches} == {smol.prompt("").count(ends)}


@pytest.mark.parametrize(
    ("source", "thinking", "direct"),
    [
        (TURN + SWITCH + "<think>\n\n</think>\n\n{% endif %}", "<think>\n", "<think>\n\n</think>\n\n"),
        (TURN + "<think>", "<think>\n", "<think>\n\n</think>\n\n"),
        ("Use <think> tags. " + TURN, "<think>\n", "<think>\n\n</think>\n\n"),
        (TURN + SWITCH + "</think>{% else %}<think>{% endif %}", "<think>\n", "</think>"),
        (
            TURN + SWITCH + "<|channel>thought\n<channel|>{% endif %}",
            "<|channel>thought\n",
            "<|channel>thought\n<channel|>",
        ),
        (
            "{# <|channel|> #}" + TURN,
            "<|channel|>analysis<|message|>",
            "<|channel|>analysis<|message|><|end|><|start|>assistant<|channel|>final<|message|>",
        ),
        (TURN, "", ""),
    ],
    ids=[
        "switch",
        "always open",
        "asked for",
        "closing tag alone",
        "thought channel",
        "analysis channel",
        "none",
    ],
)
def test_thinking_is_opened_for_reasoning_and_closed_for_a_direct_answer(smol, source, thinking, direct):
    template = with_template(smol, source)
    assert template.decode(template.prompt("Hi", think=True)).endswith(f"U:Hi|A:{thinking}")
    assert template.decode(template.prompt("Hi")).endswith(f"U:Hi|A:{direct}")


def test_a_switch_named_thinking_is_used_as_published(smol):
    """Granite's template asks for <think> tags in its system turn, and only when the switch is on."""
    template = with_template(smol, "{% if thinking %}Use <think></think> tags. {% endif %}" + TURN)
    assert template.decode(template.prompt("Hi")) == "U:Hi|A:"
    assert template.decode(template.prompt("Hi", think=True)).startswith("Use <think></think> tags. U:Hi")


@pytest.mark.parametrize(
    ("written", "closing"), [("So.</think>", "\n\n"), ("So.</think>\n", "\n"), ("So.", "\n</think>\n\n")]
)
def test_reasoning_is_closed_wherever_it_stops(smol, written, closing):
    assert with_template(smol, TURN + "<think>").thinking.close(written) == ("So.", closing)


def test_a_prompt_does_not_change_with_the_day(smol):
    template = with_template(smol, "{{ strftime_now('%Y-%m-%d') }}" + TURN)
    assert template.decode(template.prompt("Hi")).startswith("2026-01-01")


def test_labels_that_start_alike_are_refused(smol):
    with pytest.raises(InputError, match="different tokens"):
        smol.label_ids(["-1", "-2"])
