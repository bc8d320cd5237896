"""The array code against the paper's equations written out as loops."""

import tracemalloc
from itertools import combinations
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from predcouncil.analysis.literature.consistency import (
    grand_ac,
    grand_lc,
    lc_by_study,
    pairwise_lc,
    weighted_lc,
)
from predcouncil.analysis.literature.distances import distances_to
from predcouncil.analysis.literature.intervals import resample, resampled_consistencies
from predcouncil.analysis.literature.metrics import analyse
from predcouncil.analysis.literature.summary import consistency, headline
from tests.maps import glossary_of, random_scores, scores_of

maps = st.builds(
    random_scores,
    st.builds(glossary_of, st.integers(1, 4), st.integers(0, 3)),
    st.integers(1, 7),
    st.integers(1, 4),
    density=st.sampled_from([0.1, 0.4, 1.0]),
    seed=st.integers(0, 1000),
)


def average(terms):
    terms = [term for term in terms if not np.isnan(term)]
    return sum(terms) / len(terms) if terms else np.nan


def msd(a, b):
    return average((x - y) ** 2 for x, y in zip(a.flat, b.flat, strict=True))


def mean_of(arrays, like):
    return np.array([average(array.flat[i] for array in arrays) for i in range(like.size)])


def by_the_equations(means, origin=None):
    """`origin` says which rows are copies of one study."""
    studies, models = range(means.shape[0]), range(means.shape[1])
    origin = studies if origin is None else origin
    council = [mean_of(means[s], means[s, 0]) for s in studies]
    cells = [(s, m, means[s, m]) for s in studies for m in models]
    lit = average(msd(x, mean_of([means[s, k] for k in models if k != m], x)) for s, m, x in cells)
    agent = average(
        msd(x, mean_of([means[k, m] for k in studies if origin[k] != origin[s]], x)) for s, m, x in cells
    )
    return {
        "ac": average(
            average(msd(means[s, i], means[s, j]) for s in studies) for i, j in combinations(models, 2)
        ),
        "lc": average(
            msd(council[i], council[j]) for i, j in combinations(studies, 2) if origin[i] != origin[j]
        ),
        "lac": (lit + agent) / 2,
        "lac_lit": lit,
        "lac_agent": agent,
    }


@given(maps)
def test_consistencies_follow_the_equations(scores):
    figures = consistency(scores.means)
    for name, expected in by_the_equations(scores.means).items():
        assert getattr(figures, name) == (None if np.isnan(expected) else pytest.approx(expected, abs=1e-12))
        assert (name in figures.reasons) == np.isnan(expected)


@given(maps, st.integers(0, 1000))
def test_a_weighted_resample_equals_the_drawn_table(scores, seed):
    count = len(scores.studies)
    drawn = np.random.default_rng(seed).integers(count, size=count)
    weights = np.bincount(drawn, minlength=count)[None].astype(float)
    found = {name: values[0] for name, values in resampled_consistencies(scores.means, weights).items()}
    assert found == pytest.approx(by_the_equations(scores.means[drawn], drawn), abs=1e-12, nan_ok=True)


@given(maps, st.integers(0, 1000))
def test_the_order_of_studies_and_models_does_not_matter(scores, seed):
    rng = np.random.default_rng(seed)
    reordered = rng.permutation(rng.permutation(scores.means, axis=0), axis=1)
    before, after = (dict(headline(means, scores.glossary)) for means in (scores.means, reordered))
    np.testing.assert_allclose(
        *(np.array([*one.pop("temperature").values()], float) for one in (before, after)), 1e-6
    )
    assert after.pop("reasons") == before.pop("reasons")
    assert after == pytest.approx(before, abs=1e-12)


@given(maps)
def test_distances_do_not_depend_on_how_many_pairs_are_held_at_once(scores):
    matrix, weights = pairwise_lc(scores.positions), resample(scores.scored, 0)[:5]
    whole = weighted_lc(scores.positions, weights)
    with patch("predcouncil.analysis.literature.consistency._BLOCK_PAIRS", 10):
        sums, counts = lc_by_study(scores.positions)
        np.testing.assert_allclose(weighted_lc(scores.positions, weights), whole, atol=1e-12)
    np.testing.assert_allclose(sums, np.nansum(matrix, axis=1), atol=1e-12)
    assert counts.tolist() == (~np.isnan(matrix)).sum(axis=1).tolist()


def test_the_analysis_never_holds_all_pairs_of_studies():
    scores = random_scores(glossary_of(1, 0), 3000, 1)
    tracemalloc.start()
    analyse(scores, permutations=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 3000**2


def test_a_missing_score_is_not_a_zero():
    scores = scores_of(glossary_of(1, 0), np.array([[[[0.8, np.nan]], [[0.0, 0.4]]], [[[np.nan] * 2]] * 2]))
    np.testing.assert_allclose(scores.positions.ravel(), [0.5, np.nan])
    assert grand_ac(scores.means) == pytest.approx(0.36)
    assert np.isnan(grand_lc(scores.positions))


def test_distance_to_one_study_by_context():
    positions = np.array([[[0, 0], [1, 1]], [[0.2, 0.4], [0, np.nan]], [[np.nan] * 2, [1, 0]]])
    np.testing.assert_allclose(distances_to(positions, 0), [[np.nan, 0.1, np.nan], [np.nan, 1, 0.5]])
