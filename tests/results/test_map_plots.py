"""What a map's plots draw, for glossaries of any shape."""

import matplotlib.pyplot as plt
import numpy as np
import pytest

import predcouncil as jobs
from tests.maps import exam_of, glossary_of, random_scores, write_map

PLOTS = ["plot_studies", "plot_claims", "plot_heatmap"]


def loaded(folder, glossary, studies=8, density=0.7, **options):
    write_map(folder, random_scores(glossary, studies, 2, density=density), **options)
    jobs.report_map(folder, permutations=0)
    return jobs.load_map(folder)


@pytest.fixture(scope="module")
def sparse(tmp_path_factory):
    return loaded(tmp_path_factory.mktemp("map"), glossary_of(3, 2), 14, density=0.4)


def test_studies_stand_at_their_means_within_the_ellipse_and_none_at_an_invented_zero(sparse):
    means = sparse.scores.query("context == 'C1'").groupby(["study", "hypothesis", "model"]).score.mean()
    positions = means.groupby(["study", "hypothesis"]).mean().unstack()
    expected = positions[["H2", "H0"]].dropna()
    [ax] = sparse.plot_studies(context="C1", hypotheses=["H2", "H0"]).axes
    np.testing.assert_allclose(ax.collections[0].get_offsets(), expected)
    assert len(expected) < 14
    assert f"n = {len(expected)} of 14" in ax.get_title()
    assert ax.get_xlabel().startswith("H2")
    # Along any direction, an ellipsoid reaches as far as its shape says.
    ellipsoid, outline = sparse.metrics.dispersion["C1"].ellipsoid, ax.patches[0].get_xy()
    direction = np.array([0.6, 0, 0.8])
    reach = direction @ ellipsoid.centre + np.sqrt(direction @ ellipsoid.shape @ direction)
    assert (outline @ [0.8, 0.6]).max() == pytest.approx(reach, abs=1e-3)
    assert len(sparse.plot_studies().axes) == 6


def test_the_heat_map_and_the_claims_show_each_value_beside_its_name(sparse):
    cells = sparse.scores.query("context == 'C0'").groupby(["study", "factor"]).score.mean().unstack()
    ax = sparse.plot_heatmap(context="C0").axes[0]
    studies = [label.get_text() for label in ax.get_yticklabels()]
    factors = [int(label.get_text()[1:3]) for label in ax.get_xticklabels()]
    np.testing.assert_allclose(ax.images[0].get_array().filled(np.nan), cells.loc[studies, factors])
    assert cells.isna().any(axis=None)

    [ax] = sparse.plot_claims(context="C0").axes
    factors = [int(label.get_text()[1:3]) for label in ax.get_yticklabels()]
    drawn = {factors[round(y)]: x for x, y in ax.lines[0].get_xydata()}
    assert drawn == pytest.approx(cells.mean().to_dict())


@pytest.mark.parametrize("plot", PLOTS)
def test_a_plot_draws_on_the_axes_that_it_is_given_and_refuses_unknown_names(sparse, plot):
    figure, (left, right) = plt.subplots(1, 2)
    assert getattr(sparse, plot)(ax=right) is figure
    assert (left.has_data(), right.has_data(), len(plt.get_fignums())) == (False, True, 1)
    with pytest.raises(jobs.InputError, match="context must be among C0 and C1, not 'LO'"):
        getattr(sparse, plot)(context="LO")
    with pytest.raises(jobs.InputError, match="hypotheses must be among"):
        getattr(sparse, plot)(hypotheses=["H0", "H7"])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("hypotheses", "contexts", "options"),
    [
        (1, 0, {"studies": 90}),
        (2, 3, {"studies": 1}),
        (5, 1, {}),
        (2, 2, {"density": 0}),
        (2, 2, {"exam": exam_of(m0=False, m1=False)}),
        (2, 0, {"studies": 0}),
    ],
)
def test_any_map_can_be_drawn_and_names_stay_text(tmp_path, hypotheses, contexts, options):
    glossary = glossary_of(hypotheses, contexts).model_dump()
    for entry in (*glossary["factors"], *glossary["hypotheses"], *glossary["contexts"]):
        entry["name"] += r" $\nonsense{$"
    found = loaded(tmp_path, jobs.Glossary(**glossary), **options)
    assert found.cautions == found.metrics.cautions
    assert len(found.studies) == options.get("studies", 8) * hypotheses * max(contexts, 1)
    assert found.scores.score.dtype == found.claims["mean"].dtype == float
    for plot in PLOTS:
        getattr(found, plot)().canvas.draw()
