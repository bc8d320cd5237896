"""ABX discrimination: one speaker says A and B, and X is A said again, so X should lie nearer to A."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from predcouncil.analysis.arrays import Floats, Ints, mean, ratio

MODES = ("across", "within")


def abx_errors(distances: Sequence[Floats], groups: Sequence[Ints], labels: Ints, speakers: Ints) -> Floats:
    """Error rates (mode, speaker of X) over ABX triplets. A tie counts as half an error.

    Each group holds the sounds of one context, with their (sound, sound) distances. So that common sounds do
    not rule, the mean is over the triplets of a cell, then over contexts and A's speakers, then over pairs
    of labels.
    """
    voices, kinds = speakers.max() + 1, labels.max() + 1
    # Only the pairs of labels that occur: there may be thousands of words.
    cells: dict[tuple[int, int], Floats] = {}
    for distance, group in zip(distances, groups, strict=True):
        label, speaker = labels[group], speakers[group]
        for voice, kind in product(np.unique(speaker), np.unique(label)):
            if ((speaker == voice) & (label == kind)).any():
                errors = _cells(distance, label, speaker, voice, kind, (voices, kinds))
                for other in np.flatnonzero(~np.isnan(errors).all(0)).tolist():
                    total = cells.setdefault((kind, other), np.zeros((2, len(MODES), voices)))
                    known = np.flatnonzero(~np.isnan(errors[:, other]))
                    mode = (known == voice).astype(int)
                    total[0, mode, known] += errors[known, other]
                    total[1, mode, known] += 1
    return mean(np.array([ratio(*total) for total in cells.values()]).reshape(-1, len(MODES), voices), 0)


def _cells(
    distance: Floats, label: Ints, speaker: Ints, voice: int, kind: int, shape: tuple[int, int]
) -> Floats:
    """(speaker of X, label of B): the error where A has this speaker and label, NaN with no triplet."""
    x = np.flatnonzero(label == kind)
    a, b = x[speaker[x] == voice], np.flatnonzero((speaker == voice) & (label != kind))
    delta = distance[np.ix_(x, b)][:, None] - distance[np.ix_(x, a)][:, :, None]
    counted = (x[:, None] != a)[:, :, None]
    wrong, trials, cell = np.zeros(shape), np.zeros(shape), (speaker[x][:, None], label[b])
    np.add.at(wrong, cell, ((1 - correctness(delta)) * counted).sum(1))
    np.add.at(trials, cell, counted.sum(1))
    return ratio(wrong, trials)


def correctness(delta: Floats) -> Floats:
    """From δ = d(B, X) − d(A, X): 1 if it is positive, 0 if negative, and a half for a tie."""
    return np.asarray((1 + np.sign(delta)) / 2)
