"""Tests of a mean difference: the paired t-test, and a model with crossed random effects."""

import math
from typing import TypeVar

import numpy as np
from scipy.special import stdtr, stdtrit

from predcouncil.analysis.arrays import NOISE, Floats, defined, filled, mean, standard_error
from predcouncil.analysis.literature.reasons import explained
from predcouncil.schemas.metrics import Effect, MixedEffect

K = TypeVar("K")

_NO_VARIATION = "The differences do not vary, so there is nothing to test."
# A random effect's SD as a multiple of the residual's. The bound is met only when there is no residual.
_LARGEST_RATIO = 1e3


def paired_test(differences: Floats) -> Effect:
    values = differences[defined(differences)]
    if len(values) < 2 or np.ptp(values) < NOISE:
        few = f"It needs at least two observations in both contexts, and has {len(values)}."
        return explained(Effect, few if len(values) < 2 else _NO_VARIATION, value=mean(values), n=len(values))
    # Not scipy.stats.ttest_1samp: importing scipy.stats would add half a second to every map's analysis.
    return Effect(**_student(values.mean(), float(standard_error(values)), len(values) - 1), n=len(values))


def mixed_effect(differences: Floats) -> MixedEffect:
    """Fit  difference(study, member) = effect + u(study) + v(member) + noise  by REML.

    This is the model of the scores in which study and member each have their own slope for context. Taking
    differences first removes their intercepts.
    """
    has = defined(differences)
    table = differences[np.ix_(has.any(axis=1), has.any(axis=0))]
    (studies, members), n = table.shape, int(has.sum())
    residual_df = n - studies - members + 1
    if studies < 3 or members < 2 or residual_df < 1:
        few = "It needs at least three studies and two members, who overlap, with scores in both contexts."
        return explained(MixedEffect, few, n=n)
    if np.ptp(differences[has]) < NOISE:
        return explained(MixedEffect, _NO_VARIATION, value=mean(table), n=n)
    effect, error, variances = _reml(table)
    if variances.max() > variances[2] * (_LARGEST_RATIO / 2) ** 2:
        return explained(MixedEffect, "Study and member explain every difference exactly.", n=n)
    # Satterthwaite: in a balanced table, the effect's variance is (MS study + MS member - MS residual) / n.
    squares = np.array([variances[0] / studies, variances[1] / members, 0]) + variances[2] / n
    df = (squares @ [1, 1, -1]) ** 2 / (squares**2 / [studies - 1, members - 1, residual_df]).sum()
    study_sd, member_sd, residual_sd = np.sqrt(variances)
    return MixedEffect(
        # Never fewer than the smaller factor alone would give.
        **_student(effect, error, max(df, min(studies, members) - 1)),
        n=n,
        study_sd=study_sd,
        member_sd=member_sd,
        residual_sd=residual_sd,
    )


def holm(p_values: dict[K, float]) -> dict[K, float]:
    """Holm's step-down adjustment, for testing several hypotheses at once."""
    # SciPy has none. That of statsmodels would be a new dependency, and takes 35 ms a call against 3 µs.
    adjusted, floor = {}, 0.0
    for rank, name in enumerate(sorted(p_values, key=p_values.__getitem__)):
        adjusted[name] = floor = max(floor, min(1.0, (len(p_values) - rank) * p_values[name]))
    return adjusted


def _student(effect: float, error: float, df: float) -> dict[str, float]:
    # SciPy's t-tests need samples, and the mixed model has only an estimate and its standard error.
    margin = stdtrit(df, 0.975) * error
    p = 2 * stdtr(df, -abs(effect) / error)
    return {"value": effect, "low": effect - margin, "high": effect + margin, "p": p, "df": df}


def _reml(table: Floats) -> tuple[float, float, Floats]:
    """The effect, its standard error, and the variances of study, member and residual.

    The study effects are eliminated in closed form, which leaves a members × members system. A general solver
    builds one with a column per study.
    """
    from scipy.optimize import minimize

    members, offset, has = table.shape[1], float(mean(table)), defined(table)
    # The columns are each member's indicator, the intercept and the response.
    columns = np.column_stack([np.eye(members)[np.nonzero(has)[1]], np.ones(has.sum()), table[has] - offset])
    by_study = np.column_stack([has, has.sum(1), filled(table - offset).sum(1)])
    gram, counts, df = columns.T @ columns, has.sum(1), len(columns) - 1

    def fit(sd_ratios: Floats) -> tuple[float, float, float, float]:
        study, member = sd_ratios**2
        reduced = gram - (by_study.T * (study / (1 + study * counts))) @ by_study
        inner, cross = np.eye(members) + member * reduced[:members, :members], reduced[:members, members:]
        (ones, both), (_, response) = reduced[members:, members:] - member * cross.T @ np.linalg.solve(
            inner, cross
        )
        residual = (response - both**2 / ones) / df
        log_det = np.log1p(study * counts).sum() + np.linalg.slogdet(inner)[1]
        return log_det + math.log(ones) + df * math.log(residual), both / ones, ones, residual

    best = minimize(
        lambda sd_ratios: fit(sd_ratios)[0],
        [1.0, 1.0],
        method="Nelder-Mead",
        bounds=[(-_LARGEST_RATIO, _LARGEST_RATIO)] * 2,
        options={"xatol": 1e-6, "fatol": 1e-9, "maxiter": 1000},
    )
    _, effect, information, residual = fit(best.x)
    return effect + offset, math.sqrt(residual / information), residual * np.array([*best.x**2, 1])
