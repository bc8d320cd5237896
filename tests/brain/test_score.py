import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import Ridge

from predcouncil import InputError, brain_score
from predcouncil.agents.encoder import ridge, scoring
from predcouncil.analysis.folds import Fold
from predcouncil.engines import matmul
from predcouncil.files.brain import timeline
from tests.brain.reference import ALPHAS, problem, reference_score


@pytest.mark.parametrize(
    ("volumes", "features", "components", "delays", "runs", "loudest"),
    [
        pytest.param(400, 60, 20, 5, None, 1, id="tall"),
        pytest.param(150, 300, 20, 3, [50, 70, 30], 1, id="more features than volumes, in runs"),
        pytest.param(120, 100, None, 2, None, 3, id="wide"),
        pytest.param(200, 25, None, 4, None, 30, id="nearly square and nearly noiseless"),
        pytest.param(103, 1, 20, 5, None, 1, id="one feature"),
    ],
)
@pytest.mark.parametrize(("asked", "gap"), [({}, 10), ({"gap": 0}, 0)])
def test_it_equals_scikit_learn(volumes, features, components, delays, runs, loudest, asked, gap):
    x, y = problem(np.random.default_rng(0), volumes, features, 700, delays, loudest)
    runs = runs and np.repeat(np.arange(len(runs)), runs)
    r = brain_score(x, y, delays=delays, components=components, runs=runs, **asked)
    assert np.mean(abs(r - reference_score([x], y, delays, components, runs=runs, gap=gap)) < 1e-3) >= 0.99


@settings(max_examples=15)
@given(
    st.integers(40, 120), st.integers(1, 40), st.integers(1, 4), st.integers(2, 5), st.sampled_from([None, 5])
)
def test_any_shape_equals_scikit_learn(volumes, features, delays, folds, components):
    x, y = problem(np.random.default_rng(volumes), volumes, features, 200, delays)
    r = brain_score(x, y, delays=delays, components=components, folds=folds, gap=delays - 1)
    assert np.mean(abs(r - reference_score([x], y, delays, components, folds, gap=delays - 1)) < 1e-3) >= 0.99


@pytest.mark.parametrize("onednn", {False, matmul._ONEDNN})
def test_the_leave_one_out_error_is_that_of_refitting(monkeypatch, onednn):
    monkeypatch.setattr(matmul, "_ONEDNN", onednn)
    x, y = problem(np.random.default_rng(1), 30, 4, 3, 1, loudest=4)
    y -= y.mean(0)

    def refitted(alpha):
        others = ~np.eye(len(x), dtype=bool)
        left_out = [Ridge(alpha).fit(x[rest], y[rest]).predict(x[~rest])[0] for rest in others]
        return ((y - left_out) ** 2).sum(0)

    solver = ridge.prepare_ridge(torch.tensor(x), torch.tensor(x), torch.device("cpu"))
    _, saved = solver.predict(torch.tensor(y).float())
    assert saved.numpy() == pytest.approx(refitted(1e15) - np.min(list(map(refitted, ALPHAS)), 0), abs=0.02)


def test_test_rows_shape_nothing_that_is_fitted():
    x, _ = problem(np.random.default_rng(2), 100, 30, 1, 1)
    changed = x.copy()
    changed[80:] = 5 + 3 * changed[80:, ::-1]
    before, after = (
        scoring.reduce(each, 5, [Fold(np.arange(80), np.arange(80, 100))])[0][:80].abs()
        for each in (x, changed)
    )
    assert torch.allclose(before, after, atol=1e-3)


def test_a_lag_never_crosses_into_another_run():
    design = scoring.delayed(torch.arange(1.0, 6)[:, None], np.array(["a", "a", "b", "a", "a"]), 3)
    assert design.tolist() == [[1, 0, 0], [2, 1, 0], [3, 0, 0], [4, 0, 0], [5, 4, 0]]


def test_units_and_baselines_change_nothing():
    x, y = problem(np.random.default_rng(3), 100, 8, 20, 2)
    r = brain_score(x, y, delays=2)
    assert brain_score(1e-30 * x, 1e7 + y, delays=2) == pytest.approx(r, abs=1e-4)
    assert brain_score(np.c_[x, np.full(100, 0.1)], 1e-25 * y, delays=2) == pytest.approx(r, abs=1e-4)


def test_targets_with_no_signal_are_nan_and_spoil_no_other():
    x, y = problem(np.random.default_rng(4), 100, 8, 6, 2)
    clean = brain_score(x, y, delays=2)
    y[:, 0], y[7, 1], y[0, 2] = 0.3, np.nan, np.inf
    r = brain_score(x, y, delays=2)
    assert np.isnan(r[:3]).all()
    assert r[3:] == pytest.approx(clean[3:], abs=1e-6)
    assert np.isnan(brain_score(np.ones(100), y, delays=2)).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"responses": np.ones((3, 50))}, "features have 50 rows, responses 3"),
        ({"runs": [0, 1]}, "runs 2"),
        ({"features": np.full((50, 2), np.nan)}, "NaN or infinity in row 0"),
        ({"delays": 0}, "delays must be at least 1"),
        ({"gap": -1}, "gap must be at least 0"),
        ({"gap": 30}, "too few to train on beyond a `gap` of 30"),
        ({"folds": 40}, "40 folds need at least 120 volumes"),
    ],
)
def test_bad_arrays_are_refused(change, message):
    with pytest.raises(InputError, match=message):
        brain_score(**{"features": np.ones((50, 2)), "responses": np.ones((50, 3)), "delays": 2} | change)


def test_a_window_ends_at_its_distance_and_words_are_summed():
    words = np.array([[1.0], [10], [100], [1000]])
    volume = timeline.volume_of(np.array([20.0, 21.9, np.nan, 24.1]), tr=2, offset=20, volumes=3)
    assert volume.tolist() == [0, 0, -1, 2]
    window = timeline.forecast_window(words, volume, 3, distance=1, width=3)
    assert window.tolist() == [[1, 11, 110], [0, 0, 0], [100, 1000, 0]]


def test_the_default_delays_span_nine_seconds():
    assert [timeline.default_delays(tr) for tr in (1.5, 2, 0.9)] == [6, 5, 10]
