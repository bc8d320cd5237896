"""Automatic calibration."""

import numpy as np
import pytest
from scipy.special import log_softmax, softmax

from predcouncil.agents.scorer.judge import Judge
from predcouncil.agents.scorer.prompts import LABELS
from predcouncil.agents.scorer.scaling import best_scaling, fit_scaling
from predcouncil.ontology.exam import calibration_cases, exam_for
from tests.scripted import Scripted, calibration_script


def test_planted_biases_and_temperature_are_recovered():
    rng, planted = np.random.default_rng(0), np.array([2, -1, 0, -1])
    logits = rng.normal(0, 2, (5000, 4))
    truth = rng.multinomial(1, softmax(logits, axis=1)).argmax(axis=1)
    scaling = best_scaling(log_softmax(3 * (logits + planted), axis=1), truth)
    assert scaling.temperature == pytest.approx(3, rel=0.1)
    assert scaling.biases - np.mean(scaling.biases) == pytest.approx(-planted, abs=0.2)


def test_a_judge_that_always_says_yes_but_ranks_rightly_is_mended():
    engine = Scripted(calibration_script() | {("Rain fell", "It rained."): "No"}, biases=(9, 0, 0, 0))
    [before] = Judge(engine).ask("Rain fell.", ["It rained."])
    [after] = Judge(engine, fit_scaling(Judge(engine), calibration_cases())).ask("Rain fell.", ["It rained."])
    assert before.yes > 0.8
    assert after.no > 0.8


def test_a_judge_that_is_always_wrong_is_not_turned_round():
    truth = np.arange(40) % 4
    scaling = best_scaling(log_softmax(-5 * np.eye(4)[truth], axis=1), truth)
    assert scaling.temperature > 1


def test_the_cases_have_every_label_and_none_is_in_the_exam():
    cases = calibration_cases()
    assert {label for case in cases for label in case.labels.values()} == set(LABELS)
    assert {case.paper.passages[0].text for case in cases}.isdisjoint(
        one.evidence for one in exam_for().cases
    )
