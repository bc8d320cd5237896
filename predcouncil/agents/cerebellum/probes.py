"""Decode each word's grammatical role from a layer with support vector machines, on held-out sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np
from sklearn.svm import SVC, LinearSVC
from sklearn.utils.extmath import randomized_svd

from predcouncil.agents.cerebellum.roles import ROLES, Sentence
from predcouncil.schemas.array import Array
from predcouncil.schemas.cerebellum import HeldOut, Kernel, Probe, Roles

COMPONENTS = 32
WORD_FOLDS = 5


@dataclass(frozen=True)
class ProbeLabels:
    """The labels of each word, in reading order."""

    words: Array
    places: Array
    roles: Array
    is_tested: Array

    def splits(self, held_out: HeldOut) -> Iterator[tuple[Array, Array]]:
        """Yield masks of training words and test words. Every word of a test sentence is tested once."""
        if held_out == "sentences":
            yield ~self.is_tested, self.is_tested
            return
        # Words are assigned to folds in order of frequency, so that the common ones are spread over the
        # folds.
        _, kinds, counts = np.unique(self.words, return_inverse=True, return_counts=True)
        folds = (np.argsort(-counts, kind="stable").argsort() % WORD_FOLDS)[kinds]
        for fold in range(WORD_FOLDS):
            yield ~self.is_tested & (folds != fold), self.is_tested & (folds == fold)


def sample(sentences: Sequence[Sentence], most_words: int) -> list[Sentence]:
    """Draw random sentences up to `most_words` in total, since a probe's cost is quadratic in its words."""
    drawn = [sentences[index] for index in np.random.default_rng(0).permutation(len(sentences))]
    return drawn[: np.searchsorted(np.cumsum([len(each) for each in drawn]), most_words, side="right")]


def labels_of(sentences: Sequence[Sentence]) -> ProbeLabels:
    """Label every word, and hold out every other sentence for testing."""
    rows = [
        (word.text, place, word.role, index % 2 == 1)
        for index, sentence in enumerate(sentences)
        for place, word in enumerate(sentence)
    ]
    return ProbeLabels(*map(np.array, zip(*rows, strict=True)))


def principal_axes(activity: Array, count: int) -> Array:
    """The first principal axes of the activity, as (cell, component)."""
    return np.asarray(randomized_svd(activity - activity.mean(0), count, n_iter=3, random_state=0)[2].T)


def balanced_accuracy(truth: Array, guess: Array) -> float | None:
    if truth.all() or not truth.any():
        return None
    return float(guess[truth].mean() + (~guess[~truth]).mean()) / 2


def probe(layer: str, activity: Array, labels: ProbeLabels, *, reduce: bool = True) -> Iterator[Probe]:
    """Classify each role against the rest, with balanced class weights. `activity` is (word, cell)."""
    truths, tested = labels.roles == np.array(ROLES)[:, None], labels.is_tested
    # Without context a layer has few different patterns, and each need be handled only once.
    first_with: dict[bytes, int] = {}
    patterns = np.array([first_with.setdefault(row.tobytes(), index) for index, row in enumerate(activity)])
    for held_out in get_args(HeldOut):
        guesses = {kernel: np.zeros_like(truths) for kernel in get_args(Kernel)}
        for fit, test in labels.splits(held_out):
            points = activity @ principal_axes(activity[fit], COMPONENTS) if reduce else activity
            points = (points - points[fit].mean(0)) / (np.sqrt(points[fit].var(0).sum()) or 1)
            for kernel, guess in guesses.items():
                guess[:, test] = [
                    classify(kernel, points, patterns[fit], truth[fit], patterns[test]) for truth in truths
                ]
        for kernel, guess in guesses.items():
            scores = map(balanced_accuracy, truths[:, tested], guess[:, tested])
            accuracy = Roles(**dict(zip(ROLES, scores, strict=True)))
            yield Probe(layer=layer, kernel=kernel, held_out=held_out, accuracy=accuracy)


def classify(kernel: Kernel, points: Array, fit: Array, truth: Array, test: Array) -> Array:
    """Fit an SVM on the rows `fit` of `points`, and predict the rows `test`.

    The points have a total variance of 1. A repeated row is fitted once, with more weight.
    """
    if truth.all() or not truth.any() or not len(test):
        return np.full(len(test), truth.any())
    (rows, sides), repeats = np.unique(np.stack([fit, truth]), axis=1, return_counts=True)
    weights = repeats * len(truth) / (2 * np.bincount(truth))[sides]
    machine = SVC(gamma=1) if kernel == "rbf" else LinearSVC(dual=False)
    asked, back = np.unique(test, return_inverse=True)
    return np.asarray(machine.fit(points[rows], sides, weights).predict(points[asked])[back], bool)
