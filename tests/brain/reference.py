"""The brain score by scikit-learn alone, with none of the encoder's code."""

import numpy as np
from scipy.signal import lfilter
from scipy.stats import pearsonr
from sklearn.decomposition import PCA
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

ALPHAS = np.logspace(1, 8, 10)


def lagged(x, delays, runs=None):
    parts = [x] if runs is None else np.split(x, np.flatnonzero(np.diff(runs)) + 1)
    return np.vstack(
        [
            np.hstack([np.pad(part, ((lag, 0), (0, 0)))[: len(part)] for lag in range(delays)])
            for part in parts
        ]
    )


def ridge_cv(train_x, train_y, test_x):
    return RidgeCV(ALPHAS, alpha_per_target=True).fit(train_x, train_y).predict(test_x)


def reference_score(blocks, y, delays, components=20, folds=5, runs=None, solver=ridge_cv, gap=0):
    scores = []
    for train, test in KFold(folds).split(y):
        train = train[(train < test[0] - gap) | (train > test[-1] + gap)]
        reduced = []
        for x in blocks:
            exact = "full" if len(train) < x.shape[1] else "covariance_eigh"
            steps = [PCA(min(components, x.shape[1]), svd_solver=exact)] if components else []
            reduced.append(make_pipeline(StandardScaler(), *steps).fit(x[train]).transform(x))
        design = lagged(np.hstack(reduced), delays, runs)
        predicted = solver(design[train], y[train], design[test])
        scores.append(pearsonr(predicted.reshape(len(test), -1), y[test]).statistic)
    return np.mean(scores, axis=0)


def slow_noise(rng, shape, memory=0.6):
    """Autocorrelated along the first axis, with unit variance."""
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.standard_normal(shape), axis=0)


def problem(rng, volumes, features, targets, delays, loudest=1.0):
    """Features with a falling spectrum, as a language model's have, and targets from silent to `loudest`."""
    sources = slow_noise(rng, (volumes, features), 0.3) / np.arange(1, features + 1) ** 0.5
    x = sources @ rng.standard_normal((features, features))
    driving = lagged(sources[:, :10], delays)
    signal = driving @ rng.standard_normal((driving.shape[1], targets))
    gain = loudest * rng.random(targets) ** 2 / signal.std(0)
    return x, signal * gain + slow_noise(rng, (volumes, targets))
