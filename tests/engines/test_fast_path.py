import numpy as np
import pytest

from predcouncil.engines import hub
from predcouncil.engines.transformers import chat
from tests.engines.tiny import FAMILIES, SMOL, tiny_model, uncached

PREFIX = "Deviant tones evoked larger responses than standards in auditory cortex. " * 4 + "Ques"
QUESTIONS = [
    f"tion: {claim} {tail}"
    for claim in (
        "Are deviants louder?",
        "Are deviants louder than any of the standard tones in the run?",
        "Why?",
    )
    for tail in ("Answer Yes or No.", "Answer No or Yes.", "")
] + ["tion: Why? ", "", "t for answers"]
LABELS = ["Yes", "No", "Maybe"]


@pytest.mark.parametrize("family", FAMILIES)
def test_every_cache_family_equals_an_uncached_pass(family, tmp_path, monkeypatch):
    engine = chat.ChatEngine(tiny_model(family, tmp_path))
    assert engine.packs == (family in ("llama", "granite", "mistral", "gemma3_text"))
    expected = uncached(tmp_path, "", [PREFIX + question for question in QUESTIONS] + QUESTIONS, LABELS)
    behind_prefix, alone = np.split(expected, 2)
    assert behind_prefix.std(axis=0).max() > 0.005, "the questions must matter for this test to tell anything"
    np.testing.assert_allclose(engine.rate("", QUESTIONS, LABELS), alone, atol=1e-4)
    for size in (1024, 30) if engine.packs else (1024,):
        monkeypatch.setattr(chat, "PACK_TOKENS", size)
        np.testing.assert_allclose(engine.rate(PREFIX, QUESTIONS, LABELS), behind_prefix, atol=1e-4)


@pytest.mark.parametrize(
    ("family", "precision"),
    [("llama", "float32"), ("llama", "auto"), ("gemma3_text", "float32"), ("lfm2", "float32")],
)
def test_a_cache_kept_between_calls_gives_what_a_fresh_engine_does(family, precision, tmp_path):
    model = tiny_model(family, tmp_path).model_copy(update={"precision": precision})
    engine = chat.ChatEngine(model)
    # The same again, longer, shorter, branching off, and with nothing in common.
    for prefix in (PREFIX, PREFIX, PREFIX * 2, PREFIX[:90], PREFIX[:50] + "cats. ", ""):
        fresh = chat.ChatEngine(model).rate(prefix, QUESTIONS[:4], LABELS)
        # In int8 a difference in the last bit can tip a value into the next step.
        tolerance = 1e-2 if precision == "auto" else 1e-5
        np.testing.assert_allclose(engine.rate(prefix, QUESTIONS[:4], LABELS), fresh, atol=tolerance)


def test_a_prefix_is_computed_once_for_successive_calls(tmp_path):
    engine, tokens = chat.ChatEngine(tiny_model("llama", tmp_path)), []
    embeddings = engine.network.get_input_embeddings()
    embeddings.register_forward_hook(lambda _, inputs, __: tokens.append(inputs[0].numel()))
    engine.rate(PREFIX * 5, QUESTIONS[:1], LABELS)
    first = sum(tokens)
    engine.rate(PREFIX * 5, QUESTIONS[1:2], LABELS)
    assert sum(tokens) - first < first / 5


def test_a_real_model_equals_an_uncached_pass():
    """The questions are long enough for their pack to be attended to in several blocks."""
    questions = [f"{question} {PREFIX[:150]}" for question in QUESTIONS[::2]]
    rows = chat.ChatEngine(SMOL).rate(PREFIX, questions, LABELS)
    np.testing.assert_allclose(rows, uncached(hub.files(SMOL), PREFIX, questions, LABELS), atol=1e-3)
