import os
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoModelForCausalLM, AutoTokenizer

from predcouncil import brain_sweep
from predcouncil.agents.encoder.language import LanguageModel, windows
from predcouncil.agents.encoder.syntax import alternative_futures, load_parser
from predcouncil.files.brain.transcripts import Text, read_words
from predcouncil.schemas.sweep import SweepModel
from tests.brain.studies import GPT2, array_study, write_story, write_sweep
from tests.engines.tiny import tiny_model as tiny_of_family


def spaced(sentence):
    words = tuple(sentence.split())
    return Text(("", *" " * (len(words) - 1)), words)


def language_model(name, seed=None, **settings):
    model = SweepModel(name=str(name), **settings)
    return LanguageModel(model, model.weights, seed)


@pytest.fixture(scope="module")
def parser_name():
    usual = Path(os.environ.get("XDG_CACHE_HOME", "~/.cache")).expanduser() / "predcouncil-ci"
    found = sorted(
        Path(os.environ.get("PREDCOUNCIL_TEST_CACHE", usual)).glob("spacy/**/en_core_web_sm-*/config.cfg")
    )
    if not found:
        pytest.skip("spaCy's English pipeline is missing: run .ci/brain")
    return str(found[0].parent)


@given(st.integers(1, 200), st.integers(1, 40), st.integers(1, 40))
def test_windows_take_each_token_once_with_its_context(tokens, length, stride):
    stride = min(stride, length)
    found = list(windows(tokens, length, stride))
    assert [token for _, new, end in found for token in range(new, end)] == list(range(tokens))
    assert all(
        end - start <= length and new - start >= min(new, length - stride) for start, new, end in found
    )


@pytest.mark.parametrize("family", [GPT2, "llama", "mamba"])
def test_a_word_is_the_mean_of_its_tokens_in_a_plain_pass(family, tmp_path):
    name = family if family == GPT2 else tiny_of_family(family, tmp_path).model
    text, model = spaced("The naïve 🐇 gesticulated, then left"), language_model(name)
    tokenizer = AutoTokenizer.from_pretrained(model.tokenizer.name_or_path)
    pieces = [tokenizer.encode(gap + word) for gap, word in zip(text.gaps, text.words, strict=True)]
    ids = torch.tensor([[tokenizer.bos_token_id, *(token for piece in pieces for token in piece)]])
    with torch.inference_mode():
        network = AutoModelForCausalLM.from_pretrained(model.tokenizer.name_or_path)
        hidden = network(ids, output_hidden_states=True).hidden_states
    expected = [[part.mean(0) for part in hidden[n][0, 1:].split(list(map(len, pieces)))] for n in (0, 2)]
    np.testing.assert_allclose(model.activations(text, [0, 2]), np.array(expected), atol=2e-3)


def test_a_word_sees_its_window_and_nothing_later(tiny_model):
    words = ("one two three four five six seven eight nine ten " * 4).split()
    model = language_model(tiny_model, context=11, stride=1)
    before = model.activations(spaced(" ".join(words)), [3])[0]
    words[15] = "cat"
    after = model.activations(spaced(" ".join(words)), [3])[0]
    assert np.flatnonzero(abs(after - before).max(1) > 1e-6).tolist() == list(range(15, 25))


def test_the_untrained_model_follows_its_seed(tiny_model):
    text = spaced("a short tale")
    first, again, other, trained = (
        language_model(tiny_model, n).activations(text, [2]) for n in (0, 0, 1, None)
    )
    assert np.array_equal(first, again)
    assert not np.allclose(first, other, atol=0.01)
    assert not np.allclose(first, trained, atol=0.01)


def test_alternative_futures_keep_the_syntax_and_change_the_words(parser_name, tmp_path):
    write_story(tmp_path / "words.tsv", 40)
    text, parser = read_words(tmp_path / "words.tsv").text, load_parser(parser_name)
    futures = alternative_futures(text, parser, 4, seed=0)
    truth = [(token.pos_, token.dep_) for token in parser(str(text))]
    assert len(set(futures.texts)) == 4
    for future in futures.texts:
        again = [(token.pos_, token.dep_) for token in parser(str(future))]
        assert np.mean([a == b for a, b in zip(again, truth, strict=True)]) > 0.8
        assert np.mean(np.array(future.words) != np.array(text.words)) > 0.7


def test_a_sweep_splits_its_forecast(parser_name, tiny_model, tmp_path, sent):
    forecast = {"distances": [2, 6], "syntax": True, "futures": 2, "parser": parser_name}
    sweep = write_sweep(tmp_path, tiny_model, array_study(tmp_path, 2, 50), forecast=forecast, controls=[])
    swept = brain_sweep(sweep, tmp_path / "out")
    gains = swept.group[swept.group.distance == 6].set_index("analysis").r
    assert set(gains.index) == {"forecast", "forecast_syntactic", "forecast_semantic"}
    assert gains.nunique() == 3
    assert "in its alternative futures" in swept.report.read_text()
