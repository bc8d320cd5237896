"""Compare two contexts: each study's shift between them, tests of the shift, and their temperatures."""

from collections.abc import Collection
from itertools import compress

import numpy as np

from predcouncil.analysis.arrays import NOISE, Floats, any_defined, number, ratio
from predcouncil.analysis.literature.effects import mixed_effect, paired_test
from predcouncil.analysis.literature.reasons import Reasons, explained, named
from predcouncil.analysis.literature.scores import (
    SPECIFIC,
    Scores,
    council_means,
    hypothesis_means,
    in_scope,
    membership,
)
from predcouncil.analysis.literature.temperature import is_placed, log_ratios, placed, swap_test, temperature
from predcouncil.schemas.metrics import Contrast, Movement, Shift, TemperatureTest


def contrast(
    scores: Scores, contexts: tuple[int, int], outliers: Collection[str], permutations: int, seed: int
) -> Contrast:
    """The second context against the first, on the factors that apply to both.

    Evidence about no context cannot tell them apart.
    """
    glossary, pair = scores.glossary, list(contexts)
    shared = np.asarray(in_scope(glossary)[pair].all(axis=0))
    sets = membership(glossary) * shared[:, None]
    telling = ((scores.states[:, :, pair] == SPECIFIC) & shared).any(axis=(1, 2, 3))
    ids = np.array(scores.ids, dtype=object)[telling]
    means = hypothesis_means(scores.values, sets)[telling][:, :, pair]
    positions = council_means(means)
    by_pair, vectors = means[:, :, 1] - means[:, :, 0], shift_vectors(positions)
    whole, typical = is_placed(vectors), np.array([id_ not in outliers for id_ in ids], dtype=bool)
    # A hypothesis with no factor in both contexts would leave every study unplaced.
    means = means[..., sets.any(axis=0)] if shared.any() else means
    everyone, scored = temperature_test(means, permutations, seed), any_defined(positions, (1, 2))
    return Contrast(
        first=glossary.context_ids[contexts[0]],
        second=glossary.context_ids[contexts[1]],
        factors=[factor.number for factor in compress(glossary.factors, shared)],
        positions={
            id_: [list(map(number, point)) for point in points]
            for id_, points in zip(ids[scored], positions[scored], strict=True)
        },
        shifts={
            hypothesis: Shift(
                by_pair=paired_test(by_pair[..., h]),
                by_study=paired_test(vectors[:, h]),
                mixed=mixed_effect(by_pair[..., h]),
            )
            for h, hypothesis in enumerate(glossary.hypothesis_ids)
        },
        vectors=dict(zip(ids[whole], vectors[whole].tolist(), strict=True)),
        cosines=named(ids[whole], cosines_to_the_rest(vectors[whole])),
        movement=movement(vectors[whole]),
        movement_without_outliers=movement(vectors[whole & typical]),
        temperature=everyone,
        temperature_without_outliers=(
            everyone if typical.all() else temperature_test(means[typical], permutations, seed)
        ),
    )


def shift_vectors(positions: Floats) -> Floats:
    """(study, hypothesis): each study's move, from (study, 2, hypothesis)."""
    return np.asarray(positions[:, 1] - positions[:, 0])


def cosines_to_the_rest(vectors: Floats) -> Floats:
    """Each vector's cosine with the mean of the others. Including itself would favour a long vector."""
    return np.asarray((_directions(vectors) * _directions(vectors.sum(0) - vectors)).sum(1))


def movement(vectors: Floats) -> Movement:
    if not len(vectors):
        return explained(Movement, "No study with evidence about a context is placed in both.", n=0)
    moving = placed(_directions(vectors))
    return explained(
        Movement,
        "It needs at least two studies that move.",
        n=len(vectors),
        mean=vectors.mean(0).tolist(),
        alignment=np.linalg.norm(moving.mean(0)) if len(moving) > 1 else None,
    )


def temperature_test(means: Floats, permutations: int, seed: int) -> TemperatureTest:
    """Compare the contexts of (study, model, 2, hypothesis) at equal n, since temperature depends on n."""
    both, reasons = placed(council_means(means)), Reasons()
    first = reasons.attempt("first", temperature, both[:, 0])
    second = reasons.attempt("second", temperature, both[:, 1])
    own = [placed(member) for member in means.swapaxes(0, 1)]
    members = np.array([log_ratios(points, np.zeros((1, len(points)), bool))[0] for points in own])
    known = {"n": len(both), "first": first, "second": second, "member_log_ratio": paired_test(members)}
    if first is None or second is None:
        return reasons.record(TemperatureTest, next(iter(reasons.values())), **known, swaps=0)
    p, swaps = swap_test(both, permutations, seed) if permutations else (None, 0)
    return explained(
        TemperatureTest, "No permutation was drawn.", **known, ratio=second / first, p=p, swaps=swaps
    )


def _directions(vectors: Floats) -> Floats:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return ratio(vectors, np.where(lengths > NOISE, lengths, 0))
