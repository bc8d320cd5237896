import numpy as np
import pytest
from scipy.stats import wilcoxon

from predcouncil import brain_score
from predcouncil.agents.encoder.fitter import Design, Fit, Fitter, Material
from predcouncil.agents.encoder.timeline import block_permutation, fold_slices
from predcouncil.analysis import significance
from predcouncil.analysis.brain import Listener, Listening, noise_ceilings
from predcouncil.analysis.choosing import other_subjects, score_of_best
from predcouncil.schemas.sweep import Block, Condition
from tests.brain.reference import problem, slow_noise


def test_wilcoxon_equals_scipy_where_subjects_lack_targets():
    rng = np.random.default_rng(0)
    scores = rng.normal(0.4, 1, (14, 40))
    scores[rng.random(scores.shape) < 0.2] = np.nan
    scores[5:, 0] = np.nan
    p = significance.wilcoxon_p(scores)
    assert np.isnan(p[0])
    assert p[1:] == pytest.approx(wilcoxon(scores[:, 1:], nan_policy="omit", method="exact").pvalue)


def test_slow_noise_scores_zero_and_false_discoveries_hold_their_rate():
    rng = np.random.default_rng(1)
    subjects, studies, targets = 16, 40, 50
    x = slow_noise(rng, (300, 8), 0.3)
    r = brain_score(x, slow_noise(rng, (300, subjects * studies * targets)), delays=5).reshape(subjects, -1)
    p = significance.wilcoxon_p(r)
    assert abs(r.mean()) < 0.005
    assert 0.03 < np.mean(p < 0.05) < 0.07
    # With no signal, the false discovery rate is the share of studies that discover anything.
    assert np.mean([(significance.q_values(each) < 0.05).any() for each in p.reshape(studies, -1)]) <= 0.125


def test_block_permutations_hold_their_rate_and_find_a_signal():
    rng = np.random.default_rng(2)
    x, loud = problem(rng, 300, 8, 100, 3, loudest=3)
    y = np.hstack([slow_noise(rng, (300, 450), 0.2), slow_noise(rng, (300, 450), 0.8), loud])
    block = Block(variant="trained")
    material = Material(Design([(np.arange(300), 300)], 2, 3, 20, 5), {block: ""}, {block: [x]}, {0: y})
    [result] = Fitter()(material, [Fit(Condition(analysis="", blocks=(block,)), 0, permutations=40)])
    p = significance.pooled_permutation_p(result["r"], result["null"])
    found = significance.q_values(p) < 0.05
    assert all(0.02 < np.mean(part < 0.05) < 0.08 for part in (p[:450], p[450:900]))
    assert found[900:].mean() > 0.5
    assert found[:900].sum() <= 0.1 * found.sum()
    assert 0.02 < np.mean(significance.permutation_p(result["r"], result["null"])[:900] < 0.05) < 0.08


def test_blocks_stay_within_their_run():
    runs = np.repeat([0, 1], [90, 50])
    order = block_permutation(runs, 2, np.random.default_rng(0))
    assert sorted(order) == list(range(140)) != list(order)
    assert (runs[order] == runs).all()
    assert np.mean(np.diff(order) == 1) > 0.9


def test_choosing_on_other_subjects_does_not_inflate_noise():
    scores = np.random.default_rng(3).standard_normal((13, 10, 2000))
    assert scores.mean(1).max(0).mean() > 0.4
    assert abs(score_of_best(other_subjects(scores), scores).mean()) < 0.04


def test_the_ceiling_matches_listeners_by_stimulus_time_and_leaves_out_their_own_repeats():
    rng = np.random.default_rng(4)
    shared = rng.standard_normal((400, 200))

    def listening(start, own=0, story="tale"):
        values = (shared + own + rng.standard_normal(shared.shape))[start : start + 380]
        return Listening(story, 2.0 * np.arange(start, start + 380), lambda targets: values[:, targets])

    habit = rng.standard_normal(shared.shape)
    runs = [[listening(0)], [listening(7)], [listening(20)], [listening(0, story="another")]]
    r = noise_ceilings([Listener(each, fold_slices(380, 5)) for each in runs], np.arange(200)).mean(1)
    assert r[:3] == pytest.approx(1 / np.sqrt(2 * 1.5), abs=0.02)
    assert np.isnan(r[3])
    twice = Listener([listening(0, habit), listening(0, habit)], fold_slices(760, 5))
    r = noise_ceilings([twice, Listener(runs[0], fold_slices(380, 5))], np.arange(200)).mean(1)
    assert r[0] == pytest.approx(1 / np.sqrt(3 * 2), abs=0.02)
