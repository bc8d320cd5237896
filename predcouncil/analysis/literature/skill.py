"""Score judges on labelled cases, with intervals from a bootstrap over claims."""

from collections.abc import Mapping, Sequence
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from predcouncil.analysis.arrays import mean
from predcouncil.schemas.answer import Cell
from predcouncil.schemas.calibration import Calibration, Skill
from predcouncil.schemas.cases import Exam, Label

Array = NDArray[np.float64]
Labels = NDArray[np.intp]

SUPPORTS, REFUTES, NEUTRAL = range(3)
RESAMPLES = 1000
_BINS = 10
_LEAST_BELIEF = 1e-3


def calibration(
    exam: Exam,
    cells: Mapping[str, Sequence[Cell | None]],
    reversed_cells: Mapping[str, Sequence[Cell | None]],
) -> Calibration:
    """Each member's skill and the council's. A case that failed, None, counts as an abstention.

    `reversed_cells` answer the first cases again with the options listed backwards.
    """
    weights = claim_weights([case.claim for case in exam.cases])
    verdicts = {name: np.array([_verdict(cell) for cell in answers]) for name, answers in cells.items()}
    again = {name: np.array([_verdict(cell) for cell in answers]) for name, answers in reversed_cells.items()}
    council_again = None
    if again:
        count = min(map(len, again.values()))
        council_again = _pool([again.get(name, verdicts[name])[:count] for name in verdicts])
    members = {name: _skill(exam, verdicts[name], again.get(name), weights) for name in verdicts}
    return Calibration(
        labels=exam.source,
        members=members,
        council=_skill(exam, _pool(list(verdicts.values())), council_again, weights),
    )


def claim_weights(claims: Sequence[str]) -> Array:
    """How often each case counts: once in the first row, then as its claim was drawn in each resample."""
    distinct, group = np.unique(claims, return_inverse=True)
    draws = np.random.default_rng(0).multinomial(
        len(distinct), np.full(len(distinct), 1 / len(distinct)), RESAMPLES
    )
    return np.vstack([np.ones(len(claims)), draws[:, group]])


def macro_f1(truth: Labels, predicted: Labels, weights: Array) -> Array:
    """The mean F1 of the labels that occur, for each row of weights."""
    is_true, is_predicted = np.eye(3)[truth], np.eye(3)[predicted]
    seen = weights @ (is_true + is_predicted)
    f1 = 2 * (weights @ (is_true * is_predicted)) / np.maximum(seen, 1)
    return np.asarray(f1.sum(axis=1) / (seen > 0).sum(axis=1))


def auc(positive: NDArray[np.bool_], negative: NDArray[np.bool_], value: Array, weights: Array) -> Array:
    """The chance that a positive case outranks a negative one, ties counting half. NaN without both kinds."""
    order = np.argsort(value)
    starts = np.unique(value[order], return_index=True)[1]
    above, below = (
        np.add.reduceat((weights * kind)[:, order], starts, axis=1) for kind in (positive, negative)
    )
    with np.errstate(invalid="ignore"):
        wins = (above * (below.cumsum(axis=1) - below / 2)).sum(axis=1)
        return np.asarray(wins / (above.sum(axis=1) * below.sum(axis=1)))


def calibration_error(truth: Labels, probabilities: Array, weights: Array) -> Array:
    """The gap between confidence in the top label and its accuracy, averaged over ten bins of confidence."""
    confidence = probabilities.max(axis=1)
    gaps = np.eye(_BINS)[np.minimum(confidence * _BINS, _BINS - 1).astype(int)]
    gaps *= (confidence - (probabilities.argmax(axis=1) == truth))[:, None]
    return np.asarray(np.abs(weights @ gaps).sum(axis=1) / weights.sum(axis=1))


def _verdict(cell: Cell | None) -> tuple[float, float, float, float]:
    """The score (NaN if not addressed), the beliefs in the claim and its opposite, and their log ratio."""
    score = np.nan if cell is None or cell.score is None else cell.score
    supports, opposes = np.fmax(score, 0), np.fmax(-score, 0)
    if cell and (belief := cell.distribution):
        supports, opposes = belief.supports + belief.mixed, belief.opposes + belief.mixed
    return score, supports, opposes, np.log((supports + _LEAST_BELIEF) / (opposes + _LEAST_BELIEF))


def _pool(verdicts: Sequence[Array]) -> Array:
    """As on a map, the council's score is the mean of the members that gave one."""
    return mean(np.array(verdicts), axis=0)


def _skill(exam: Exam, verdicts: Array, again: Array | None, weights: Array) -> Skill:
    truth = np.array([get_args(Label).index(case.label) for case in exam.cases])
    score, supports, opposes, leaning = verdicts.T
    predicted = np.select([score > 0, score < 0], [SUPPORTS, REFUTES], NEUTRAL)
    probabilities = np.c_[supports, opposes, 1 - supports - opposes]
    moved = np.full(len(weights), np.nan)
    if again is not None:
        asked = weights[:, : len(again)]
        change = np.abs((supports - opposes)[: len(again)] - (again[:, 1] - again[:, 2]))
        moved = asked @ change / np.maximum(asked.sum(axis=1), 1)
    metrics = {
        "macro_f1": macro_f1(truth, predicted, weights),
        "auc_sign": auc(truth == SUPPORTS, truth == REFUTES, leaning, weights),
        "auc_addressed": auc(truth != NEUTRAL, truth == NEUTRAL, supports + opposes, weights),
        "calibration_error": calibration_error(truth, probabilities, weights),
        "order_sensitivity": moved,
    }
    defined = {name: values for name, values in metrics.items() if not np.isnan(values[0])}
    return Skill(
        cases=len(truth),
        pass_mark=exam.pass_mark,
        intervals={
            name: tuple(np.nanpercentile(values[1:], [2.5, 97.5])) for name, values in defined.items()
        },
        **{name: float(defined[name][0]) if name in defined else None for name in metrics},
    )
