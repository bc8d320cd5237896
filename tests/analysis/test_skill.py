import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score, roc_auc_score

from predcouncil.analysis.literature.skill import auc, calibration, calibration_error, claim_weights, macro_f1
from predcouncil.schemas.answer import Cell, Distribution, Evidence
from predcouncil.schemas.cases import Exam, LabelledCase

QUOTE = Evidence(passage=1, section="", page=None, quote="q")
SIGNS = {"supports": 1, "refutes": -1, "neutral": None}


def cell(score):
    return Cell(context="all", factor=1, score=score, evidence=None if score is None else QUOTE)


def exam(labels):
    return Exam(
        source="x",
        cases=[LabelledCase(claim=f"c{n}", evidence="e", label=each) for n, each in enumerate(labels)],
    )


@given(st.integers(0, 10_000))
def test_weighted_figures_equal_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    truth, predicted = np.r_[0, 1, rng.integers(0, 3, 30)], rng.integers(0, 3, 32)
    value, weights = rng.normal(size=32).round(1), rng.integers(1, 4, (2, 32)).astype(float)
    signed = truth < 2
    assert macro_f1(truth, predicted, weights) == pytest.approx(
        [f1_score(truth, predicted, average="macro", sample_weight=row) for row in weights]
    )
    assert auc(truth == 0, truth == 1, value, weights) == pytest.approx(
        [roc_auc_score(truth[signed] == 0, value[signed], sample_weight=row[signed]) for row in weights]
    )


def test_calibration_error_is_the_gap_between_confidence_and_accuracy():
    truth, sure = np.array([0, 0, 0, 1]), np.tile([0.95, 0.05, 0], (4, 1))
    assert calibration_error(truth, sure, np.ones((1, 4))) == pytest.approx([0.2])


def test_cases_that_share_a_claim_are_resampled_together():
    weights = claim_weights(["a", "b", "a", "c"])
    assert (weights[:, 0] == weights[:, 2]).all()
    assert (weights[:, 0] != weights[:, 1]).any()


def test_a_judge_that_ranks_rightly_but_scores_nothing_misses_the_pass_mark():
    labels = list(SIGNS) * 16

    def timid(label):
        supports, opposes = (0.2 if label == side else 0.01 for side in ("supports", "refutes"))
        belief = Distribution(supports=supports, opposes=opposes, mixed=0, silent=1 - supports - opposes)
        return cell(None).model_copy(update={"distribution": belief})

    def skill(pass_mark):
        marked = exam(labels).model_copy(update={"pass_mark": pass_mark})
        return calibration(marked, {"judge": list(map(timid, labels))}, {}).members["judge"]

    assert (skill(0).auc_sign, skill(0).passed, skill(0.5).passed) == (1, True, False)


def test_only_a_judge_that_beats_chance_passes():
    labels = list(SIGNS) * 16
    answers = {
        "right": [cell(SIGNS[label]) for label in labels],
        "backwards": [cell(SIGNS[label] and -SIGNS[label]) for label in labels],
        "agreeable": [cell(0.9)] * len(labels),
        "failing": [None] * len(labels),
    }
    result = calibration(exam(labels), answers, {"agreeable": [cell(0.5)] * 6})
    assert [name for name, skill in result.members.items() if skill.passed] == ["right"]
    assert result.members["right"].macro_f1 == 1
    assert result.members["right"].order_sensitivity is None
    assert result.members["agreeable"].order_sensitivity == pytest.approx(0.4)


def test_cases_of_one_kind_leave_the_aucs_null():
    skill = calibration(exam(["supports"] * 3), {"m": [cell(1)] * 3}, {}).council
    assert (skill.auc_sign, skill.auc_addressed, skill.passed) == (None, None, False)
