"""The human data, the regressions, and the four language experiments from plan to report."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

from predcouncil.agents.imlepp.experiments import trajectory
from predcouncil.agents.imlepp.language.measures import word_covariates
from predcouncil.analysis.imlepp.increments import increment
from predcouncil.engines import hub
from predcouncil.errors import InputError
from predcouncil.files.reading_times import garden_paths, natural_stories, ucl_sentences
from predcouncil.report.imlepp.regressions import HumanResponse
from predcouncil.schemas.council import Model

READER = {
    "novels": {"characters": 600_000, "test_sentences": 60},
    "model": {"symbol_memory": 64, "word_memory": 16, "form": 8, "steps": 300, "window": 48},
    "energy_steps": 20,
}


def verdict(tested, start):
    (found,) = (each.held for each in tested.predictions if each.claim.startswith(start))
    return found


def test_an_increment_is_the_gain_in_cross_validated_r2():
    random = np.random.default_rng(0)
    design, folds = random.normal(size=(200, 4)), np.arange(200) % 5
    outcome = design @ [1, 0, 0.5, 0.25] + random.normal(size=200)
    without, full = (
        r2_score(
            outcome, cross_val_predict(LinearRegression(), each, outcome, groups=folds, cv=LeaveOneGroupOut())
        )
        for each in (design[:, :2], design)
    )
    found = increment(outcome, design[:, :2], design[:, 2:], folds)
    assert found.gain == pytest.approx(full - without)
    assert found.slope == pytest.approx(LinearRegression().fit(design, outcome).coef_[2:].sum())


@pytest.mark.parametrize(("slope", "held"), [(1.0, True), (-1.0, False), (0.13, False)])
def test_a_measure_explains_only_with_the_right_sign_and_beyond_the_luck_of_the_sample(slope, held):
    random = np.random.default_rng(1)
    measure, noise, baseline = random.normal(size=(3, 600))
    rows = np.arange(600)
    words = {"usable": rows >= 0, "sentence": rows // 6, "fold": rows // 60, "baseline": baseline[:, None]}
    response = HumanResponse(words | {"time": slope * measure + noise}, "time", spills=False)
    gains = response.gains(measure + random.normal(scale=0.01, size=(3, 600)))
    assert (gains.points > 0).all()
    assert response.explained("A claim.", "A control.", gains).held is held


@pytest.mark.parametrize("stories", [1, 2, 10])
def test_a_slow_measure_explains_nothing_by_the_drift_of_reading_times(tmp_path, stories):
    random, length = np.random.default_rng(2), 600 // stories
    table = pd.DataFrame({"item": np.arange(600) // length, "zone": np.arange(600) % length})
    table["word"] = ["We", "saw", "the", "old", "grey", "dog", "run", "off", "down", "there."] * 60
    # Readers speed up as a story goes on.
    table["meanItemRT"] = 400 - 100 * table.zone / length + random.normal(0, 30, 600)
    table.to_csv(tmp_path / "processed_wordinfo.tsv", sep="\t", index=False)
    response = HumanResponse(word_covariates(natural_stories(tmp_path), Counter()), "reading_time")
    walks = random.normal(size=(200, 1, 600)).cumsum(2)
    assert np.mean([response.gains(walk).over_sentences[0] > 0 for walk in walks]) <= 0.05


def test_extrapolation_is_a_line_through_three_states():
    states = torch.randn(4, 5, generator=torch.Generator().manual_seed(0))
    slope, intercept = np.polyfit([0, 1, 2], states[:3].numpy(), 1)
    expected = np.linalg.norm(states[3].numpy() - (3 * slope + intercept))
    assert trajectory.extrapolation_error(states)[3].item() == pytest.approx(expected, rel=1e-5)


def test_the_human_data_read_as_their_authors_describe_them(data):
    stories = natural_stories(data / "natural-stories")
    assert (len(stories), list(stories.word[:3])) == (10_256, ["If", "you", "were"])
    assert stories.sentence.nunique() == pytest.approx(485, abs=15)
    ucl = ucl_sentences(data / "ucl-n400-reading")
    source = pd.read_csv(data / "ucl-n400-reading/all_measures.csv").sort_values(
        ["sent_id", "context_length"]
    )
    measured = ucl.dropna(subset="n400")
    assert list(measured.word) == list(source.word)
    np.testing.assert_allclose(measured.n400, source.N400)
    pairs = garden_paths(data / "sap-garden-path")
    effects = pairs.groupby("construction").human_1.mean()
    assert effects.to_dict() == pytest.approx({"MV/RR": 202, "NP/Z": 150, "NP/S": 64}, abs=3)
    for pair in pairs.itertuples():
        verb = pair.ambiguous.split()[pair.ambiguous_verb]
        assert verb == pair.control.split()[pair.control_verb].rstrip(",")
        assert pair.ambiguous.split()[pair.ambiguous_verb + 1] in ("the", "her", "his", "a", "their")


def test_the_regression_finds_the_known_link_between_gpt2_surprisal_and_the_n400(data):
    words = ucl_sentences(data / "ucl-n400-reading")
    source = pd.read_csv(data / "ucl-n400-reading/all_measures.csv").set_index(["sent_id", "context_length"])
    surprisal = words.join(source.s_GPT2, on=["id", "place"]).s_GPT2.to_numpy()
    gains = HumanResponse(word_covariates(words, Counter()), "n400", spills=False).gains(surprisal[None])
    assert gains.points[0] > 0.5
    assert gains.slopes[0] < 0


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("a\t1\t1\t300\nb\t1\t1\t310\n", "row 3: an earlier row has the same"),
        ("a\t1.5\t1\t300\n", "row 2: zone must be a whole number"),
        ("a\t1\t1\tslow\n", "'slow' is not a number"),
        ("a\t1\t1\t300\n", "for 1 sentences"),
        ("", "no rows"),
    ],
)
def test_a_faulty_table_of_reading_times_is_refused(tmp_path, rows, cause):
    (tmp_path / "processed_wordinfo.tsv").write_text("word\tzone\titem\tmeanItemRT\n" + rows)
    with pytest.raises(InputError, match=cause):
        natural_stories(tmp_path)


@pytest.mark.parametrize(
    ("name", "needed"),
    [("reading", "ucl-n400-reading"), ("garden-path", "sap-garden-path"), ("segmentation", "novels")],
)
def test_missing_data_is_named(experiment, name, needed):
    with pytest.raises(InputError, match=needed):
        experiment(name)


@pytest.mark.heavy
def test_reading_beats_a_trigram_on_held_out_novels(experiment, data):
    tested = experiment("reading", data=data, seeds=2, settings=READER)
    bits = tested.results["measures"]
    assert max(bits["bits_per_character"]["values"]) < bits["bits_per_character_trigram"]["mean"] - 0.05
    words = pd.read_csv(tested.folder / "ucl-n400-reading-words.csv")
    assert words.surprisal.corr(words.first_pass) > 0.3
    assert not words.groupby("sentence").usable.last().any()


@pytest.mark.heavy
def test_garden_paths_are_measured_at_the_disambiguating_word(experiment, data):
    tested = experiment("garden-path", data=data, seeds=2, settings=READER | {"samples": 2})
    items = pd.read_csv(tested.folder / "garden-path-items.csv")
    assert items.construction.value_counts().tolist() == [24, 24, 24]
    # Only the context before the last two words differs, which moves so small a model little.
    assert 0 < items.effect_bits_model.abs().max() < 2
    assert verdict(tested, "The model's effect is at least half") is False


@pytest.mark.heavy
def test_segmentation_beats_chance_and_an_untrained_model_does_not(experiment, data):
    small = {"novels": {"characters": 200_000, "test_sentences": 100}, "steps": 80, "memory": 32}
    measures = experiment("segmentation", data=data, seeds=1, settings=small).results["measures"]
    for alphabet in ("characters", "phonemes"):
        model, untrained, chance = (
            measures[f"f1_{alphabet}_{name}"]["mean"] for name in ("model", "untrained", "chance")
        )
        assert untrained < chance + 0.1 < model


@pytest.mark.heavy
def test_gpt2_surprisal_matches_the_benchmarks_own(data):
    theirs = pd.read_csv(data / "sap-garden-path/items_ClassicGP.gpt2.csv")
    theirs = theirs[theirs.Sentence.isin(theirs.Sentence.unique()[:3])]
    stories = [sentence.split() for sentence in theirs.Sentence.unique()]
    ours = trajectory.transformer_states(hub.pin(Model(model="openai-community/gpt2")), stories, 6)
    inner = (theirs.word_pos > 0).to_numpy()
    assert np.corrcoef(ours["surprisal"].numpy()[inner], theirs.sum_surprisal[inner])[0, 1] > 0.95


@pytest.mark.heavy
def test_trajectory_runs_on_the_start_of_each_story(experiment, data, tmp_path):
    table = pd.read_csv(data / "natural-stories/processed_wordinfo.tsv", sep="\t", na_filter=False)
    (tmp_path / "natural-stories").mkdir()
    table[table.zone <= 60].to_csv(tmp_path / "natural-stories/processed_wordinfo.tsv", sep="\t", index=False)
    (tmp_path / "novels").symlink_to(data / "novels")
    small = {
        "novels": READER["novels"],
        "predictor": {"components": 4, "folds": 2, "steps": 20, "samples": 2},
    }
    tested = experiment("trajectory", data=tmp_path, seeds=2, settings=small)
    errors = {name: each["mean"] for name, each in tested.results["measures"].items()}
    assert errors["state_error_diffusion"] < errors["state_error_no_history"]
    words = pd.read_csv(tested.folder / "trajectory-words.csv")
    assert len(words) == 600
    assert words.zone[words.usable].min() == 5
