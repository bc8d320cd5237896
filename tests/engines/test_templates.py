import re
from copy import copy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from predcouncil.engines import hub
from predcouncil.engines.registry import load_engine
from predcouncil.engines.templates import ChatTemplate, load_tokenizer
from predcouncil.errors import InputError, MemberError
from tests.engines.runtimes import TEMPLATES, require_mlx
from tests.engines.tiny import SMOL, tiny_model

TURN = "U:{{ messages[0].content }}|A:"
SWITCH = "{% if enable_thinking is false %}"
# It strips the reasoning from earlier turns, and shows none in a new one.
HISTORY = "{% set answer = messages[0].content.split('</think>')[-1] %}"
PARTS = "U:{% for part in messages[0].content %}{{ part.text }}{% endfor %}|A:"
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
        (TURN + "<think>", "<think>", "<think>\n\n</think>\n\n"),
        ("Use <think> tags. " + TURN, "<think>\n", "<think>\n\n</think>\n\n"),
        (TURN + SWITCH + "</think>{% else %}<think>{% endif %}", "<think>", "</think>"),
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


def test_no_empty_thought_is_added_where_the_switch_writes_none(smol):
    """The shape of Gemma 4 E2B and E4B, which reason in their answer if they are given an empty thought."""
    template = with_template(smol, "{# <|channel> #}{% if enable_thinking %}<|think|>{% endif %}" + TURN)
    assert template.decode(template.prompt("Hi")) == "U:Hi|A:"
    assert template.decode(template.prompt("Hi", think=True)) == "<|think|>U:Hi|A:<|channel>thought\n"


@pytest.mark.parametrize("source", [HISTORY + TURN, "{# <think> #}" + HISTORY + TURN])
@pytest.mark.parametrize(
    ("begins", "thinking", "direct"), [("<think>", "<think>\n", "<think>\n\n</think>\n\n"), ("No", "", "")]
)
def test_the_model_decides_where_its_template_does_not_tell(smol, source, begins, thinking, direct):
    template = with_template(smol, source)
    template.find_reasoning(lambda _: template.encode(begins)[0])
    assert template.decode(template.prompt("Hi", think=True)) == f"U:Hi|A:{thinking}"
    assert template.decode(template.prompt("Hi")) == f"U:Hi|A:{direct}"


@pytest.mark.parametrize("name", ["transformers", pytest.param("mlx", marks=pytest.mark.heavy)])
def test_an_engine_gives_the_published_prompt_to_a_model_that_does_not_reason(smol, name, tmp_path):
    if name == "mlx":
        require_mlx()
    rows = []
    for source in (TURN, "{# <think> #}" + HISTORY + TURN):
        model = tiny_model("llama", tmp_path / str(len(rows)), with_template(smol, source).tokenizer)
        rows.append(load_engine(model.model_copy(update={"engine": name})).rate("Hi", ["?"], ["Yes", "No"]))
    assert rows[0] == rows[1]


def test_the_users_words_are_never_dropped(smol):
    template = with_template(smol, PARTS)
    assert template.decode(template.prompt("Hi")) == "U:Hi|A:"
    with pytest.raises(MemberError, match="leaves out"):
        with_template(smol, "A:")


@pytest.mark.parametrize(
    "name",
    [
        SMOL.model,
        pytest.param("HuggingFaceTB/SmolLM3-3B", marks=pytest.mark.heavy),
        pytest.param("ibm-granite/granite-3.3-2b-instruct", marks=pytest.mark.heavy),
    ],
)
def test_a_real_template_is_used_token_for_token(name):
    tokenizer = load_tokenizer(name)
    tokenizer.chat_template = re.sub(r"strftime_now\(.*?\)", "'today'", tokenizer.chat_template)
    template = ChatTemplate(tokenizer)
    published = tokenizer.apply_chat_template(
        [{"role": "user", "content": "Hi"}],
        add_generation_prompt=True,
        enable_thinking=False,
    )
    assert template.prompt("Hi") == published["input_ids"]


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("name", "added"),
    [
        ("Qwen-Qwen3-0.6B", ""),
        ("Qwen3.5-4B", ""),
        ("google-gemma-4-31B-it", ""),
        ("mistralai-Mistral-Nemo-Instruct-2407", ""),
        # These two have no switch.
        ("deepseek-ai-DeepSeek-R1-Distill-Llama-8B", "\n</think>\n\n"),
        (
            "openai-gpt-oss-120b",
            "<|channel|>analysis<|message|><|end|><|start|>assistant<|channel|>final<|message|>",
        ),
    ],
)
def test_a_preset_familys_template_is_used_as_published(smol, name, added):
    if not (file := TEMPLATES / f"{name}.jinja").parent.exists():
        pytest.skip("llama.cpp's copies of the templates are missing: run .ci/engines")
    template = with_template(smol, re.sub(r"strftime_now\(.*?\)", "'today'", file.read_text("utf-8")))
    published = template.tokenizer.apply_chat_template(
        [{"role": "user", "content": "Hi"}], add_generation_prompt=True, enable_thinking=False, tokenize=False
    )
    assert template.tokenizer.decode(template.prompt("Hi")) == published + added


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
