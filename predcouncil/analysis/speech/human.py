"""Measure how well a model's δ = d(B, X) − d(A, X) predicts listeners' answers to the same triplets."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import log_ndtr
from scipy.stats import norm, rankdata

from predcouncil.analysis.arrays import Floats, deviation, filled, pearson, ratio
from predcouncil.analysis.significance import wilcoxon_p
from predcouncil.analysis.speech.abx import correctness

# What a listener's answer may depend on, whatever the model.
_FACTORS, _COVARIATES = ["listener", "spoken"], ["first", "trial"]


def probit_fit(design: sparse.sparray, right: Floats) -> tuple[Floats, Floats]:
    """Each trial's log-likelihood at the maximum of P(right) = Φ(design · β), and β."""
    # statsmodels' Probit takes no sparse design, and is 20 times slower with a column for each listener.
    signed = sparse.csr_array(design.multiply(2 * right[:, None] - 1))
    # Columns of like size let the search end in a few dozen steps.
    scale = 1 / np.sqrt(signed.power(2).sum(0)).clip(min=1)

    def loss(weights: Floats) -> tuple[float, Floats]:
        margin = signed @ (weights * scale)
        likelihood = log_ndtr(margin)
        return -likelihood.sum(), -(signed.T @ np.exp(norm.logpdf(margin) - likelihood)) * scale

    beta = minimize(loss, np.zeros(len(scale)), jac=True, method="L-BFGS-B", tol=1e-12).x * scale
    return log_ndtr(signed @ beta), beta


def fit_human_answers(trials: pd.DataFrame, deltas: pd.DataFrame) -> pd.DataFrame:
    """Fit and score each column of `deltas`, which has a δ for each trial. Returns a row for each column."""
    right = trials.right.to_numpy(float)
    factors = pd.get_dummies(trials[_FACTORS], dtype=float).to_numpy()
    nuisance = sparse.csr_array(np.hstack([factors, _standard(trials[_COVARIATES].to_numpy(float))]))
    null, _ = probit_fit(nuisance, right)
    by_contrast = rankdata(trials.right.groupby(trials.contrast).mean())
    rows, gains = [], []
    for _, delta in deltas.items():
        likelihood, beta = probit_fit(sparse.hstack([nuisance, _standard(delta.to_numpy()[:, None])]), right)
        gains.append(pd.Series(likelihood - null).groupby(trials.listener.to_numpy()).sum().to_numpy())
        spearman = float(pearson(rankdata(delta.groupby(trials.contrast).mean()), by_contrast))
        fit = {"log_likelihood": likelihood.sum(), "gain": gains[-1].sum(), "slope": beta[-1]}
        rows.append(accuracies(trials, correctness(delta.to_numpy())) | fit | {"spearman": spearman})
    by_listener = np.column_stack(gains)
    best = by_listener[:, [by_listener.sum(0).argmax()]]
    return pd.DataFrame(rows).assign(p_behind_best=wilcoxon_p(by_listener - best))


def accuracies(trials: pd.DataFrame, right: Floats) -> dict[str, float]:
    """The accuracy over all trials, over those in the listener's own language, and over the others."""
    halves = pd.Series(right).groupby(trials.native.to_numpy()).mean()
    native, foreign = (halves.get(each, np.nan) for each in (1.0, 0.0))
    return {"accuracy": float(right.mean()), "native": native, "non_native": foreign}


def native_advantage(trials: pd.DataFrame) -> tuple[float, float]:
    """The mean over listeners of their accuracy in their own language less that in others, and its p."""
    own = trials.right.groupby([trials.listener, trials.native]).mean().unstack().reindex(columns=[1.0, 0.0])
    advantage = (own[1.0] - own[0.0]).astype(float)
    return float(advantage.mean()), float(wilcoxon_p(advantage.to_numpy()[:, None])[0])


def _standard(columns: Floats) -> Floats:
    return filled(ratio(columns - columns.mean(0), deviation(columns)))
