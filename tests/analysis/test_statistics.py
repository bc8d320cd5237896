"""Agreement, intervals and effects, against published examples, SciPy and statsmodels."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import pearsonr, t, ttest_1samp

from predcouncil.analysis.arrays import pearson
from predcouncil.analysis.literature.agreement import (
    effective_judges,
    krippendorff_alpha,
    mean_correlation,
    overlap,
)
from predcouncil.analysis.literature.contexts import cosines_to_the_rest, movement
from predcouncil.analysis.literature.effects import holm, mixed_effect, paired_test
from predcouncil.analysis.literature.intervals import mean_estimate, resample
from tests.maps import glossary_of, random_scores


def test_alpha_of_krippendorffs_worked_example():
    observers = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]
    ratings = np.array([[np.nan if value == "." else float(value) for value in row] for row in observers])
    assert krippendorff_alpha(ratings.T) == pytest.approx(0.849, abs=5e-4)


def test_agreement_ignores_the_scale():
    means = random_scores(glossary_of(3, 2), 12, 3).means
    assert krippendorff_alpha(0.1 * means) == pytest.approx(krippendorff_alpha(means))
    one_hedges = means * np.array([1, 1, 0.1])[:, None, None]
    assert mean_correlation(one_hedges) == pytest.approx(mean_correlation(means))


def test_weighted_alpha_equals_that_of_the_drawn_studies():
    means, times = random_scores(glossary_of(3, 2), 5, 3).means, np.array([2, 0, 1, 3, 0])
    assert krippendorff_alpha(means, times[None] * 1.0)[0] == pytest.approx(
        krippendorff_alpha(means.repeat(times, 0))
    )


def test_overlap():
    assert overlap(np.array([[[0.1, 0.2, np.nan], [0.3, np.nan, np.nan]]])) == 0.5


def test_constant_ratings_have_no_alpha():
    assert np.isnan(krippendorff_alpha(np.full((7, 3, 2), 0.1)))


@pytest.mark.parametrize(("shared", "judges"), [(0, 4), (1, 1.6), (100, 1)])
def test_effective_judges(shared, judges):
    rng = np.random.default_rng(0)
    means = shared * rng.normal(size=(2000, 1, 1, 2)) + rng.normal(size=(2000, 4, 1, 2)) + np.array([0, 5])
    assert effective_judges(4, mean_correlation(means)) == pytest.approx(judges, rel=0.06)


@pytest.mark.parametrize("studies", [5, 12])
def test_the_interval_of_a_mean_covers_it(studies):
    weights, covered = resample(np.ones(studies, bool), seed=0), []
    for values in np.random.default_rng(1).normal(0, 0.2, (1000, studies)):
        found = mean_estimate(values, weights, "")
        covered.append(found.low <= 0 <= found.high)
    assert 0.935 <= np.mean(covered) <= 0.97


def test_the_paired_test_equals_scipys():
    differences = np.random.default_rng(0).normal(0.3, 1, 15)
    ours, theirs = paired_test(np.append(differences, np.nan)), ttest_1samp(differences, 0)
    assert (ours.p, ours.low, ours.high) == pytest.approx((theirs.pvalue, *theirs.confidence_interval()))


def crossed(seed, studies=14, members=5, effect=0.0, missing=0.25):
    rng = np.random.default_rng(seed)
    table = (
        rng.normal(effect, 0.3, (studies, 1))
        + rng.normal(0, 0.2, members)
        + rng.normal(0, 0.2, (studies, members))
    )
    return np.where(rng.random(table.shape) < missing, np.nan, table)


@pytest.mark.filterwarnings("ignore:The MLE may be on the boundary")
@pytest.mark.parametrize("seed", range(2))
def test_the_mixed_model_equals_statsmodels(seed):
    from statsmodels.regression.mixed_linear_model import MixedLM

    table = crossed(seed, effect=0.2)
    frame = pd.DataFrame(table).stack().dropna().rename_axis(["study", "member"]).reset_index(name="y")
    effects = {"study": "0 + C(study)", "member": "0 + C(member)"}
    model = MixedLM.from_formula(
        "y ~ 1", frame, groups=np.zeros(len(frame)), re_formula="0", vc_formula=effects
    )
    theirs, ours = model.fit(reml=True, gtol=1e-8), mixed_effect(table)
    assert ours.value == pytest.approx(theirs.fe_params.iloc[0], abs=1e-5)
    variances = np.square([ours.member_sd, ours.study_sd, ours.residual_sd])
    assert variances == pytest.approx([*theirs.vcomp, theirs.scale], rel=1e-3)


def test_the_mixed_model_equals_the_anova_of_a_balanced_table():
    table = crossed(0, missing=0)
    by_study, by_member = table.mean(1), table.mean(0)
    residual = ((table - by_study[:, None] - by_member + table.mean()) ** 2).sum() / 52
    squares = np.array([5 * by_study.var(ddof=1), 14 * by_member.var(ddof=1), -residual])
    df = squares.sum() ** 2 / (squares**2 / [13, 4, 52]).sum()
    p = 2 * t.sf(abs(table.mean()) / np.sqrt(squares.sum() / 70), df)
    assert (mixed_effect(table).df, mixed_effect(table).p) == pytest.approx((df, p), rel=1e-4)


def test_the_mixed_model_keeps_its_level_where_the_papers_test_does_not():
    tables = [crossed(seed) for seed in range(200)]
    assert np.mean([mixed_effect(table).p < 0.05 for table in tables]) < 0.09
    assert np.mean([paired_test(table).p < 0.05 for table in tables]) > 0.25


def test_members_who_agree_exactly_leave_no_model_to_fit():
    moves = np.random.default_rng(0).normal(0.2, 0.3, 9)
    assert "exactly" in mixed_effect(np.tile(moves[:, None], 3)).reasons["p"]


def test_pearson_skips_what_is_missing_and_is_undefined_for_constants_and_pairs():
    x, y = np.random.default_rng(0).normal(size=(2, 12, 3))
    x[0, 0], y[1, 0], x[:, 1], y[2:, 2] = np.nan, np.nan, 0.1, np.nan
    expected = pearsonr(x[2:, 0], y[2:, 0]).statistic
    np.testing.assert_allclose(pearson(x, y, axis=0), [expected, np.nan, np.nan])
    assert pearson(x[:, 0], y[:, 0]) == pytest.approx(expected)


def test_holm():
    assert holm({"a": 0.01, "b": 0.04, "c": 0.03}) == pytest.approx({"a": 0.03, "b": 0.06, "c": 0.06})


def test_alignment():
    assert movement(np.array([[1.0, 0], [3, 0], [0, 0]])).alignment == pytest.approx(1)
    assert movement(np.array([[1.0, 0], [-3, 0]])).alignment == pytest.approx(0)
    np.testing.assert_allclose(
        cosines_to_the_rest(np.array([[1.0, 0], [1, 0], [-9, 0], [0, 0]])), [-1, -1, -1, np.nan]
    )
