"""Folds and shifts follow the story's time."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter1d

from predcouncil import brain_score, brain_sweep
from predcouncil.analysis.brain.shifts import shifted_orders
from predcouncil.analysis.folds import folds_of
from predcouncil.files.brain.repeats import StoryTiming
from tests.brain.reference import slow_noise
from tests.brain.studies import TR, write_story, write_sweep

# Each run's story, first volume and length.
RUNS = st.lists(st.tuples(st.integers(0, 2), st.integers(0, 80), st.integers(50, 90)), min_size=1, max_size=4)


def heard(story, start, length):
    return StoryTiming(story, TR * (start + np.arange(length)), TR)


@given(RUNS, st.integers(2, 6), st.integers(1, 8))
def test_every_volume_is_tested_once_and_never_near_what_was_learned(runs, count, gap):
    runs = [heard(*each) for each in runs]
    moments = np.concatenate([1e4 * run.story + run.times for run in runs])
    folds = folds_of(runs, count, gap)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(len(moments)))
    for fold in folds:
        assert np.abs(moments[fold.train, None] - moments[fold.test]).min() > gap * TR


@given(RUNS)
def test_a_shift_moves_every_run_within_its_own_story(runs):
    [orders] = shifted_orders([[heard(*each) for each in runs]], 20)
    stories = np.repeat([story for story, *_ in runs], [length for *_, length in runs])
    assert (np.sort(orders) == np.arange(len(stories))).all()
    assert (stories[orders] == stories).all()
    assert (orders != np.arange(len(stories))).mean() > 0.7


def test_listeners_and_repeats_are_shifted_in_step():
    subjects = [[heard(0, 0, 200)], [heard(0, 5, 200), heard(0, 0, 198)], [heard(0, 0, 120)]]
    sources = []
    for runs, orders in zip(subjects, shifted_orders(subjects, 20), strict=True):
        times = np.concatenate([run.times for run in runs])
        sources += list(times[orders][:, times == 60 * TR].T)
    assert (sources[0] == sources[1:3]).all()
    assert len(set(sources[0])) == 20
    assert np.mean(sources[0] == sources[3]) >= 0.5


def test_smooth_features_carry_nothing_across_the_edges_of_folds():
    rng = np.random.default_rng(0)
    x, y = gaussian_filter1d(rng.standard_normal((250, 300)), 2, axis=0), slow_noise(rng, (250, 2000), 0.8)
    assert brain_score(x, y, delays=1, components=None, gap=0).mean() > 0.03
    assert abs(brain_score(x, y, delays=1, components=None).mean()) < 0.008


@pytest.mark.parametrize("labelled", [True, False])
def test_a_story_heard_twice_does_not_predict_itself(labelled):
    rng = np.random.default_rng(1)
    x, y = rng.standard_normal((150, 20)), rng.standard_normal((150, 500))
    rows = np.r_[0:150, 12:150]
    runs, y = np.repeat([0, 1], [150, 138]) if labelled else None, y[rows] + rng.standard_normal((288, 500))
    assert brain_score(x[rows], y, delays=5, runs=runs, gap=0).mean() > 0.1
    assert abs(brain_score(x[rows], y, delays=5, runs=runs).mean()) < 0.015


@pytest.mark.parametrize("again", ["another run", "another transcript", "the same run"])
def test_a_sweep_knows_a_story_again_by_its_words(tmp_path, tiny_model, sent, again):
    rng, words = np.random.default_rng(2), write_story(tmp_path / "words.tsv", 120)
    common = rng.standard_normal((120, 400))
    scans = [common + rng.standard_normal(common.shape) for _ in range(2)]
    rows = [{"subject": "A", "story": n, "bold": f"{n}.npy", "tr": TR, "words": "words.tsv"} for n in (0, 1)]
    if again == "another transcript":
        other = words.assign(word=words.word.str.strip("."), onset=words.onset + 31)[8:]
        other.to_csv(tmp_path / "other.tsv", sep="\t", index=False)
        rows[1] |= {"words": "other.tsv", "offset": 31}
    if again == "the same run":
        twice = pd.concat([words, words.assign(onset=words.onset + 120 * TR)])
        twice.to_csv(tmp_path / "words.tsv", sep="\t", index=False)
        rows, scans = rows[:1], [np.vstack(scans)]
    for row, scan in zip(rows, scans, strict=True):
        np.save(tmp_path / row["bold"], scan)
    usual, papers = (
        brain_sweep(write_sweep(tmp_path, tiny_model, rows, [0], controls=[], gap=gap), tmp_path / "out")
        for gap in (None, 0)
    )
    assert papers.group.r.item() > 0.05
    assert abs(usual.group.r.item()) < 0.015
