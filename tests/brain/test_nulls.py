"""The quick version of benchmarks/null_battery.py. Each region of a sweep is a null study of its own."""

import numpy as np
import pandas as pd
import pytest
import soundfile
from scipy.stats import binom

from predcouncil import brain_sweep
from tests.brain.nulls import DESIGNS, NOISES, TR, noisy_scans, null_sweep, reported
from tests.brain.reference import slow_noise
from tests.brain.studies import array_study, write_story, write_sweep
from tests.speech.conftest import tiny_speech  # noqa: F401
from tests.speech.reference import RATE, babble

STUDIES, VOLUMES = 200, 120


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Shared, so that the features are made once."""
    folder = tmp_path_factory.mktemp("nulls")
    write_story(folder / "words.tsv", 100)
    soundfile.write(folder / "speech.wav", babble(VOLUMES * TR), RATE)
    pd.DataFrame({"region": [f"r{n}" for n in range(STUDIES)]}).to_csv(folder / "atlas.csv")
    return folder


@pytest.fixture
def false_alarms(folder, tiny_model, tiny_speech, sent):  # noqa: F811
    """Gives the tests that reject more often than a level of 5% allows."""

    def over_the_level(design, scans):
        models = [
            {"name": str(tiny_model), "label": "text", "layers": [0, 2]},
            {"name": str(tiny_speech), "label": "speech", "layers": 1},
        ]
        settings = {"forecast": {"distances": [0, 8], "grid": False}, "contrasts": {"a": ["text", "speech"]}}
        heard = {"words": "words.tsv", "audio": "speech.wav", "tr": TR}
        rows = reported(null_sweep(folder, DESIGNS[design], scans, heard, models=models, **settings))
        counts = (
            (rows.p < 0.05)[rows.region != "all"]
            .groupby(rows.test[rows.region != "all"])
            .agg(["sum", "size"])
        )
        assert len(counts) >= 19
        assert counts["size"].min() > 0.95 * STUDIES
        return list(counts.index[counts["sum"] > binom.ppf(0.999, counts["size"], 0.05)])

    return over_the_level


@pytest.mark.parametrize(("design", "noise"), list(zip(DESIGNS, reversed(NOISES), strict=True)))
def test_no_test_finds_more_in_noise_than_its_level_allows(false_alarms, design, noise):
    assert not false_alarms(design, noisy_scans(NOISES[noise], np.random.default_rng(0), (VOLUMES, STUDIES)))


def test_nor_in_real_scans_of_another_story(false_alarms, data):
    bold, rng = np.load(data / "pieman-fmri/parcels.npz")["bold"], np.random.default_rng(0)
    # Parcels move together, so each study takes listeners and a stretch of its own.
    starts = enumerate(rng.integers(bold.shape[1] - VOLUMES, size=STUDIES))
    scans = np.dstack([rng.permutation(bold[:, at : at + VOLUMES, parcel]) for parcel, at in starts])
    assert not false_alarms("three who heard it twice", iter(scans.astype(np.float32)))


def test_a_model_at_chance_has_no_best_no_share_and_no_lead(tmp_path, tiny_model, sent):
    rng, rows = np.random.default_rng(0), array_study(tmp_path, 6, 150)
    common = NOISES["high-passed"](rng, (150, 40))
    for row in rows:
        np.save(tmp_path / row["bold"], common + NOISES["high-passed"](rng, common.shape))
    settings = {"forecast": {"distances": [0, 4]}, "permutations": None}
    swept = brain_sweep(write_sweep(tmp_path, tiny_model, rows, [1, 2], **settings), tmp_path / "out")
    whole = swept.group.set_index("analysis")
    assert whole.r["ceiling"] > 0.3
    assert whole.p["over_position"] > 0.05
    assert "ceiling_share" not in whole.index
    assert swept.best.best.isna().tolist() == [True] * 3
    assert "not above chance" in swept.findings[0]
    assert not any("The best" in each for each in swept.findings)
    assert not [*swept.folder.glob("maps/**/best_*"), *swept.folder.glob("maps/**/ceiling_share*")]


def test_a_large_scan_is_painted_only_where_it_scores_and_its_small_regions_are_tested(
    tmp_path, tiny_model, sent
):
    rng, rows = np.random.default_rng(0), array_study(tmp_path, 2, 150, 100)
    for row in rows:
        np.save(
            tmp_path / row["bold"], np.hstack([np.load(tmp_path / row["bold"]), slow_noise(rng, (150, 1900))])
        )
    regions = [*(f"small {n}" for n in range(20)), *["hearing"] * 80, *["deaf"] * 1900]
    pd.DataFrame({"region": regions}).to_csv(tmp_path / "atlas.csv")
    settings = {"atlas": "atlas.csv", "controls": [], "permutations": None}
    swept = brain_sweep(write_sweep(tmp_path, tiny_model, rows, [0, 2], **settings), tmp_path / "out")
    assert swept.group.p.notna().all()
    best = swept.best.set_index("region").best
    assert best[["hearing", "deaf"]].isna().tolist() == [False, True]
    painted = np.isfinite(np.load(swept.folder / "maps/group/best_layer_model-lm.npy"))
    assert painted[:100].sum() > 20
    assert painted[100:].sum() <= 0.1 * painted.sum()
    assert (np.load(swept.folder / "maps/group/brain_score_model-lm_layer-2.npy")[painted] > 0).all()
