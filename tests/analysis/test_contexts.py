"""Contexts are compared on the factors that apply to both."""

from itertools import combinations

import numpy as np
import pytest

from predcouncil.analysis.literature.contexts import contrast
from predcouncil.analysis.literature.metrics import analyse
from predcouncil.report.literature.findings import findings
from tests.maps import glossary_of, random_scores, scores_of


def only_in_first(glossary, numbers):
    factors = [
        factor.model_copy(update={"contexts": ("C0",)}) if factor.number in numbers else factor
        for factor in glossary.factors
    ]
    return glossary.model_copy(update={"factors": tuple(factors)})


def test_a_factor_of_one_context_moves_that_context_and_no_test(hpc):
    values = random_scores(hpc, 12, 3, density=1).values
    values[:, :, 1] = values[:, :, 0]
    values[:, :, 0, 3:5] = np.random.default_rng(0).uniform(0.8, 1, (12, 3, 2))
    metrics = analyse(scores_of(hpc, values), permutations=50)
    [found] = metrics.contrasts
    assert set(range(1, 37)) - set(found.factors) == {4, 5}
    assert [shift.by_pair.value for shift in found.shifts.values()] == [0, 0, 0]
    assert (found.temperature.ratio, found.temperature.p) == pytest.approx((1, 1))
    assert "no change is established for H1, H2 and H3" in " ".join(findings(hpc, metrics))
    assert metrics.positions["s00"]["LO"]["H1"].value == pytest.approx(values[0, :, 0, :12].mean())
    assert metrics.temperature["LO"] != pytest.approx(metrics.temperature["GO"], rel=0.05)


def test_a_hypothesis_of_one_context_is_not_tested_and_the_others_are():
    glossary = only_in_first(glossary_of(3, 2), {3, 6})
    scores = random_scores(glossary, 9, 2, density=1)
    metrics = analyse(scores, permutations=20)
    flat = analyse(scores_of(glossary_of(2, 2), scores.values[..., [0, 1, 3, 4]]), permutations=20)
    assert metrics.contrasts[0].temperature.ratio == pytest.approx(flat.contrasts[0].temperature.ratio)
    assert "no factor of H2 applies to both" in " ".join(findings(glossary, metrics))


def test_contexts_that_share_no_factor_are_not_compared():
    glossary = only_in_first(glossary_of(2, 2), {1, 2, 3, 4})
    [found] = analyse(random_scores(glossary, 9, 2), permutations=20).contrasts
    assert (found.positions, found.temperature.p, found.shifts["H0"].by_pair.n) == ({}, None, 0)


@pytest.mark.parametrize("contexts", [2, 4])
def test_contexts_that_do_not_differ_seldom_get_a_finding(contexts):
    glossary, found = only_in_first(glossary_of(2, contexts), {1}), []
    template = analyse(random_scores(glossary, 8, 1, density=1), permutations=0)
    for seed in range(200):
        scores = random_scores(glossary, 8, 1, density=1, seed=seed)
        scores.values[:, :, 0, 0] = 1
        contrasts = [contrast(scores, pair, (), 0, 0) for pair in combinations(range(contexts), 2)]
        text = " ".join(findings(glossary, template.model_copy(update={"contrasts": contrasts})))
        found.append("support for" in text)
    assert np.mean(found) <= 0.075
