import numpy as np
import pytest
from scipy.stats import wilcoxon

from predcouncil.analysis import significance
from predcouncil.analysis.best_option import other_subjects, score_of_best
from predcouncil.analysis.brain.ceiling import RunResponses, SubjectResponses, noise_ceilings
from predcouncil.analysis.shift_test import ShiftTest, contrast_p


def test_wilcoxon_equals_scipy_where_subjects_lack_targets():
    rng = np.random.default_rng(0)
    scores = rng.normal(0.4, 1, (14, 40))
    scores[rng.random(scores.shape) < 0.2] = np.nan
    scores[5:, 0] = np.nan
    p = significance.wilcoxon_p(scores)
    assert np.isnan(p[0])
    assert p[1:] == pytest.approx(wilcoxon(scores[:, 1:], nan_policy="omit", method="exact").pvalue)


def shift_test(*subjects):
    test = ShiftTest(len(subjects[0]) - 1, subjects[0].shape[1])
    for scores in subjects:
        test.add(scores)
    return test


@pytest.mark.parametrize(("subjects", "chance"), [(1, 0), (1, 0.5), (8, 0), (8, 0.5), (8, -0.5)])
def test_the_shift_test_holds_its_level_wherever_chance_lies_and_finds_an_effect(subjects, chance):
    rng = np.random.default_rng(1)
    # Most of the luck is the story's, and so the same for all who heard it.
    scores = chance + rng.normal(0, 0.1, (21, 20_000)) + rng.normal(0, 0.03, (subjects, 21, 20_000))
    test = shift_test(*scores)
    assert test.chance.mean() == pytest.approx(chance, abs=0.002)
    for level in (0.05, 0.005):
        assert np.mean(test.p() < level) <= 1.2 * level
    scores[:, 0] += 1
    assert np.mean(shift_test(*scores).p() < 0.005) > 0.9


def test_an_effect_in_one_subject_of_many_is_not_the_groups():
    scores = np.random.default_rng(2).normal(0, 0.001, (8, 21, 1))
    scores[0, 0] += 1
    assert shift_test(scores[0]).p() < 1e-6
    assert shift_test(*scores).p() > 0.1


def test_a_model_at_chance_leads_no_other():
    first, second = np.random.default_rng(3).normal(0, 0.01, (2, 21, 1))
    first[0], second[0] = 0, -0.2
    assert contrast_p(*map(shift_test, (first - second, first, second))) > 0.5
    first[0] = 0.2
    assert contrast_p(*map(shift_test, (first - second, first, second))) < 1e-6
    assert contrast_p(*map(shift_test, (second - first, second, first))) < 1e-6


def test_simes_p_is_the_least_q_value():
    p = np.random.default_rng(4).random((7, 30)) ** 3
    p[2, :10] = np.nan
    assert significance.simes_p(p) == pytest.approx([np.nanmin(significance.q_values(each)) for each in p.T])


def test_choosing_on_other_subjects_does_not_inflate_noise():
    scores = np.random.default_rng(3).standard_normal((13, 10, 2000))
    assert scores.mean(1).max(0).mean() > 0.4
    assert abs(score_of_best(other_subjects(scores), scores).mean()) < 0.04


def test_the_ceiling_matches_listeners_by_stimulus_time_and_leaves_out_their_own_repeats():
    rng = np.random.default_rng(4)
    shared = rng.standard_normal((400, 200))

    def listening(start, own=0, story="tale"):
        values = (shared + own + rng.standard_normal(shared.shape))[start : start + 380]
        return RunResponses(story, 2.0 * np.arange(start, start + 380), lambda targets: values[:, targets])

    habit = rng.standard_normal(shared.shape)
    runs = [[listening(0)], [listening(7)], [listening(20)], [listening(0, story="another")]]
    r = noise_ceilings(
        [SubjectResponses(each, np.split(np.arange(380), 5)) for each in runs], np.arange(200)
    ).mean(1)
    assert r[:3] == pytest.approx(1 / np.sqrt(2 * 1.5), abs=0.02)
    assert np.isnan(r[3])
    twice = SubjectResponses([listening(0, habit), listening(0, habit)], np.split(np.arange(760), 5))
    r = noise_ceilings([twice, SubjectResponses(runs[0], np.split(np.arange(380), 5))], np.arange(200)).mean(
        1
    )
    assert r[0] == pytest.approx(1 / np.sqrt(3 * 2), abs=0.02)
