"""A member that does not answer with a label is refused, and a good one never is."""

import os
import shutil
from contextlib import nullcontext

import numpy as np
import pytest

from predcouncil.agents.scorer.prompts import LABELS, PROMPTS, question
from predcouncil.engines import hub
from predcouncil.engines.labels import LabelCheck, label_probabilities
from predcouncil.engines.registry import load_engine
from predcouncil.errors import MemberError
from tests.engines.runtimes import require_mlx
from tests.engines.tiny import SMOL

YES_NO = ["Yes", "No"]
ANSWERED, UNANSWERED = np.log([0.3, 0.1]), np.log([1e-4, 3e-4])


def test_rows_are_renormalised_if_any_question_is_answered():
    np.testing.assert_allclose(
        label_probabilities([ANSWERED, UNANSWERED], YES_NO), [[0.75, 0.25], [0.25, 0.75]]
    )
    assert label_probabilities([], YES_NO) == []


def test_the_refusal_says_what_the_model_preferred():
    with pytest.raises(MemberError, match=r"Yes, No less than 1% .* begin with '<think>'"):
        label_probabilities([UNANSWERED, [-np.inf, -np.inf]], YES_NO, likeliest="<think>")


def test_an_overflow_is_named():
    with pytest.raises(MemberError, match="not numbers"):
        label_probabilities([[np.nan, np.nan]], YES_NO)


def test_one_odd_passage_fails_nobody_however_often_it_is_asked_about():
    check = LabelCheck()
    for _ in range(5):
        check.observe("odd", YES_NO, UNANSWERED, "I", -0.1)
    assert not check.passed
    check.observe("plain", YES_NO, ANSWERED, "Yes", ANSWERED[0])
    assert check.passed


def test_a_passage_that_leaves_a_model_undecided_does_not_end_the_check():
    check = LabelCheck()
    for prefix, logprob in (("undecided", -5), ("first", -0.1), ("second", -0.1)):
        check.observe(prefix, YES_NO, UNANSWERED, "The", logprob)
    assert not check.passed
    with pytest.raises(MemberError, match="The"):
        check.observe("third", YES_NO, UNANSWERED, "The", -0.1)


@pytest.mark.parametrize("name", ["transformers", pytest.param("mlx", marks=pytest.mark.heavy)])
@pytest.mark.parametrize("opening", ["", "Thinking Process:\n\n"])
def test_a_real_model_is_refused_only_if_its_template_leads_it_to_reason(name, opening, tmp_path):
    if name == "mlx":
        require_mlx()
    folder = shutil.copytree(hub.files(SMOL), tmp_path / "model", copy_function=os.symlink)
    turn = "<|im_start|>user\n{{ messages[0].content }}<|im_end|>\n<|im_start|>assistant\n"
    (folder / "chat_template.jinja").write_text(turn + "{{ " + repr(opening) + " }}")
    engine = load_engine(SMOL.model_copy(update={"model": str(folder), "engine": name}))

    def rate(text):
        about = {"options": PROMPTS["options"], "title": "Cats", "section": "Results", "notes": ""}
        return engine.rate(PROMPTS["passage"].format(text=text, **about), [question("Cats purr.")], LABELS)

    rate("0.5 | 4.4 | 12")
    rate("Cats purr loudly.")
    with pytest.raises(MemberError, match="begin with '1'") if opening else nullcontext():
        rate("Cats never purr.")
