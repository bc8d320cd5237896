"""Each permutation test is uniform under its own null, and finds a real effect."""

from itertools import product

import numpy as np
import pytest
from scipy.stats import kstest

from predcouncil.analysis.literature.shuffles import shuffle_test
from predcouncil.analysis.literature.temperature import swap_test, temperature
from tests.maps import glossary_of, random_scores, scores_of

GLOSSARY = glossary_of(2, 2, factors_each=3)


def null_scores(shuffle, seed):
    """As much structure as the shuffle keeps, and no more."""
    rng, shape = np.random.default_rng(seed), (8, 3, 2, 6)
    kept = {"full": (1, 1, 1, 1), "hypothesis": (8, 3, 1, 1), "study": (1, 3, 2, 6)}[shuffle]
    values = rng.uniform(-0.5, 0.5, kept) + rng.uniform(-0.5, 0.5, shape)
    return scores_of(GLOSSARY, np.where(rng.random(shape) < 0.6, values, np.nan))


@pytest.mark.parametrize("shuffle", ["full", "hypothesis", "study"])
def test_p_is_uniform_under_the_null(shuffle):
    p = [shuffle_test(null_scores(shuffle, 1000 + seed), shuffle, 99, seed).p for seed in range(300)]
    assert kstest(p, "uniform").pvalue > 0.01


@pytest.mark.parametrize("shuffle", ["full", "hypothesis", "study"])
def test_members_who_agree_beat_every_shuffle(shuffle):
    assert shuffle_test(random_scores(GLOSSARY, 20, 3), shuffle, 199, 0).p == 1 / 200


def test_a_seed_repeats_and_another_differs():
    first, again, other = (shuffle_test(null_scores("full", 0), "full", 50, seed) for seed in (1, 1, 2))
    assert first == again != other


def test_identical_rows_give_p_of_one():
    assert shuffle_test(scores_of(GLOSSARY, np.full((5, 2, 2, 6), 0.3)), "study", 50, 0).p == 1


def paired_clouds(seed, studies=14, spread=1.0, shift=0.0):
    rng = np.random.default_rng(seed)
    both = rng.normal(size=(studies, 1, 2)) + rng.normal(size=(studies, 2, 2))
    both[:, 1] = spread * both[:, 1] + shift
    return both


def test_the_swap_test_is_uniform_under_its_null():
    p = [swap_test(paired_clouds(1000 + seed), 49, seed)[0] for seed in range(200)]
    assert kstest(p, "uniform").pvalue > 0.01


def test_the_swap_test_finds_a_wider_cloud_but_not_a_moved_one():
    assert swap_test(paired_clouds(0, studies=30, spread=2), 199, 0)[0] < 0.02
    moved = [swap_test(paired_clouds(1000 + seed, shift=2), 39, seed)[0] for seed in range(150)]
    assert np.mean(np.less_equal(moved, 0.05)) < 0.1


def test_few_studies_are_swapped_in_every_way():
    both, rows = paired_clouds(3, studies=6, spread=2), np.arange(6)
    sides = np.array(list(product([0, 1], repeat=6)))
    ratios = np.abs([np.log(temperature(both[rows, s]) / temperature(both[rows, 1 - s])) for s in sides])
    assert swap_test(both, 1000, 0) == (pytest.approx(np.mean(ratios >= ratios[0] - 1e-6)), 32)
