"""Calibrate a member: fit a temperature and label biases to labelled passages."""

from collections.abc import Sequence

import numpy as np

from predcouncil.agents.scorer.judge import Judge
from predcouncil.agents.scorer.prompts import LABELS, PassagePrompts
from predcouncil.schemas.calibration import LabelScaling
from predcouncil.schemas.cases import LabelledPassage

_PENALTY = 0.01


def fit_scaling(judge: Judge, cases: Sequence[LabelledPassage]) -> LabelScaling:
    rows = [
        judge.log_probabilities(PassagePrompts(case.paper).prefix(case.paper.passages[0]), list(case.labels))
        for case in cases
    ]
    truth = [LABELS.index(label) for case in cases for label in case.labels.values()]
    return best_scaling(np.vstack(rows), np.array(truth))


def best_scaling(log_probabilities: np.ndarray, truth: np.ndarray) -> LabelScaling:
    """Fit by maximum likelihood. The temperature stays positive, so that no answer is inverted."""
    from scipy.optimize import minimize
    from scipy.special import log_softmax

    def loss(parameters: np.ndarray) -> float:
        scaled = log_softmax(parameters[0] * log_probabilities + parameters[1:], axis=1)
        return float(_PENALTY * parameters[1:] @ parameters[1:] - scaled[np.arange(len(truth)), truth].sum())

    bounds = [(0.05, 5), *[(None, None)] * len(LABELS)]
    slope, *biases = minimize(loss, np.r_[1.0, np.zeros(len(LABELS))], bounds=bounds).x
    return LabelScaling(temperature=round(1 / slope, 3), biases=tuple(round(bias, 3) for bias in biases))
