import shutil

import numpy as np
import pandas as pd
import pytest
import soundfile
import yaml
from scipy.stats import zscore
from transformers import AutoModel

from predcouncil import InputError, brain_sweep
from predcouncil.agents.speech.framing import Excerpt, Framing, statistics_of
from predcouncil.agents.speech.response import ResponseExtractor, Stimulus, glover_response, sample_at_volumes
from predcouncil.files.audio import audio_files
from predcouncil.files.brain.bids import find_recordings
from predcouncil.pipelines.brain import audio_features
from predcouncil.schemas.sweep import Bids
from tests.brain.reference import reference_score
from tests.brain.studies import example, write_story
from tests.report.conftest import browser, visit  # noqa: F401
from tests.speech.reference import (
    RATE,
    WAV2VEC2,
    at_times,
    babble,
    read_audio,
    single_pass,
    standardised,
    tiny_speech_model,
    windowed,
)


def sweep(folder, rows, models, **settings):
    pd.DataFrame(rows).to_csv(folder / "recordings.tsv", sep="\t", index=False)
    content = {"recordings": "recordings.tsv", "models": models, "permutations": 0} | settings
    (folder / "sweep.yaml").write_text(yaml.safe_dump(content))
    return brain_sweep(folder / "sweep.yaml", folder / "out")


def study(folder, subjects, seconds=60):
    """Listeners whose first three targets follow the loudness, and whose last is noise."""
    soundfile.write(folder / "tale.wav", wave := babble(seconds), RATE)
    loudness = zscore(at_times(np.abs(wave).reshape(-1, 320).mean(1)[:, None], np.arange(seconds)))
    rng = np.random.default_rng(0)
    for number in range(subjects):
        np.save(folder / f"s{number}.npy", loudness * [3, 3, 3, 0] + rng.standard_normal((seconds, 4)))
    return [{"subject": f"s{n}", "bold": f"s{n}.npy", "tr": 1, "audio": "tale.wav"} for n in range(subjects)]


@pytest.mark.parametrize(("tr", "offset"), [(1.5, 0), (0.72, -9.3), (2, 31.07)])
def test_excerpts_convolved_apart_equal_scipy_on_the_whole(tr, offset):
    wave, framing, worker = babble(70), Framing(), ResponseExtractor(None, 0)
    windows, moments = tuple(framing.windows(len(wave))), statistics_of([wave], framing)
    [whole] = worker.activations([Excerpt(wave, windows, moments)], [None], untrained=False)
    excerpts = [Excerpt(wave[framing.samples(each.frames)], (each,), moments) for each in windows]
    parts = [worker(Stimulus(each, glover_response(framing), False), [None])[0] for each in excerpts]
    times = offset + tr * np.arange(170)
    assert np.abs(sample_at_volumes(parts, times) - at_times(whole.values.numpy(), times)).max() < 2e-3


def test_two_recordings_equal_transformers_scipy_and_scikit_learn(tmp_path, tiny_speech, sent):
    rng, network, rows, x, y = np.random.default_rng(0), AutoModel.from_pretrained(tiny_speech), [], [], []
    for seed, (name, offset) in enumerate([("a.flac", -3), ("b.wav", 0.4)]):
        soundfile.write(tmp_path / name, np.outer(babble(50, seed, 22_050), [1, 0.5 + seed]), 22_050)
        layers = single_pass(network, standardised(read_audio(tmp_path / name, RATE)))
        x.append({k: at_times(layers[k], offset + 0.8 * np.arange(70), first=235 / RATE) for k in (-2, 2)})
        y.append(zscore(x[-1][2][:, :12] / 0.03 + rng.standard_normal((70, 12))))
        np.save(tmp_path / f"{seed}.npy", y[-1])
        rows.append({"subject": "A", "bold": f"{seed}.npy", "tr": 0.8, "offset": offset, "audio": name})
    model = {"name": str(tiny_speech), "label": "ear", "layers": [-2, 2], "window": 60}
    assert not sweep(tmp_path, rows, [model], controls=[]).failures
    for layer in (-2, 2):
        expected = reference_score(
            [np.vstack([each[layer] for each in x])], np.vstack(y), 1, components=None, gap=15
        )
        found = np.load(tmp_path / f"out/maps/subjects/A/brain_score_model-ear_layer-{layer}.npy")
        assert found == pytest.approx(expected, abs=5e-3)


def test_a_worker_holds_one_excerpt_and_scores_do_not_depend_on_it(tmp_path, tiny_speech, sent, monkeypatch):
    rows, model = study(tmp_path, 1), {"name": str(tiny_speech), "label": "ear", "window": 5, "margin": 1}
    whole, sizes, call = sweep(tmp_path, rows, [model]).summary, [], ResponseExtractor.__call__
    monkeypatch.setattr(audio_features, "_EXCERPT_SECONDS", 20)
    monkeypatch.setattr(
        ResponseExtractor,
        "__call__",
        lambda *given: sizes.append(len(given[1].excerpt.samples)) or call(*given),
    )
    parts = sweep(tmp_path, rows, [model]).summary
    assert 0 < max(sizes) <= 20.1 * RATE
    assert parts.r.tolist() == pytest.approx(whole.r.tolist(), abs=1e-3)
    assert set(whole.analysis) == {"brain_score", "log_mel", "untrained"}
    assert whole.query("analysis == 'brain_score'").layer.tolist() == [-3, -2, -1, 0, 1, 2]


def test_a_local_folder_is_found_from_the_sweep_and_followed_when_it_changes(tmp_path, sent):
    rows, folder = study(tmp_path, 2, 40), tiny_speech_model(tmp_path / "run/model")

    def work(rows):
        sent.clear()
        swept = sweep(tmp_path, rows, [{"name": "run/model", "layers": [-1, 1]}], controls=[], components=5)
        return list(sent), swept.summary.r.tolist()

    batches, first = work(rows)
    assert batches == [("run/model", 2), ("fits", 4)]
    assert work(rows) == ([], first)
    shutil.rmtree(tmp_path / "out/work")
    assert work(rows) == (batches, first)
    assert work([rows[0], rows[1] | {"offset": -0.3}])[0] == [("fits", 2)]
    tiny_speech_model(folder, seed=1)
    again, changed = work(rows)
    assert again == batches
    assert changed != first


def test_contrasts_specificities_and_shares_of_the_ceiling(tmp_path, tiny_speech, sent):
    rows = [row | {"language": ["EN", "fr"][n % 2]} for n, row in enumerate(study(tmp_path, 6, 40))]
    folders = {
        name: tiny_speech_model(tmp_path / name, seed=n + 1)
        for n, name in enumerate(["scenes", "en", "fr", "zh"])
    }
    models = [{"name": name, "layers": 1} for name in folders]
    models.append({"name": "en", "label": "random", "layers": 1, "untrained": True})
    ladder = {"random": "random", "non_speech": "scenes", "native": {"en": "en", "fr": "fr", "zh": "zh"}}
    settings = {"specificity": ladder, "contrasts": {"mine": ["en", ["fr", "zh"]]}, "least_ceiling": 0.3}
    swept = sweep(tmp_path, rows, models, controls=["ceiling"], **settings)
    r = swept.summary.query("analysis == 'brain_score'").pivot(index="subject", columns="model", values="r")
    native = np.where([True, False] * 3, r.en, r.fr)
    foreign = (r.en + r.fr + r.zh - native) / 2
    expected = {
        "acoustic_specificity": r.scenes - r.random,
        "speech_specificity": foreign - r.scenes,
        "language_specificity": native - foreign,
        "contrast": r.en - (r.fr + r.zh) / 2,
    }
    assert (r.random != r.en).all()
    for analysis, differences in expected.items():
        assert swept.summary[swept.summary.analysis == analysis].r.tolist() == pytest.approx(
            differences.tolist(), abs=1e-6
        )
    share, score, ceiling = (
        np.load(swept.folder / f"maps/group/{name}.npy")
        for name in ("ceiling_share_model-en_layer-1", "brain_score_model-en_layer-1", "ceiling")
    )
    assert share[:3] == pytest.approx(score[:3] / ceiling[:3], rel=1e-4)
    assert np.isnan(share[3])
    assert any(each.startswith("Language specificity") for each in swept.findings)
    with pytest.raises(InputError, match="needs one for s0, who has de"):
        sweep(tmp_path, [rows[0] | {"language": "de"}], models, **settings)


def test_text_and_speech_share_a_sweep_and_bad_audio_is_named(tmp_path, tiny_speech, tiny_model, sent, visit):  # noqa: F811
    rows = [row | {"words": "words.tsv"} for row in study(tmp_path, 6)]
    write_story(tmp_path / "words.tsv", 36)
    soundfile.write(tmp_path / "silent.wav", np.zeros(60 * RATE), RATE)
    changes = [
        {},
        {"words": ""},
        {"audio": ""},
        {"audio": "silent.wav"},
        {"words": "", "offset": 40},
        {"words": "", "audio": ""},
    ]
    models = [
        {"name": str(tiny_model), "label": "lm", "layers": 2},
        {"name": str(tiny_speech), "label": "ear", "layers": [-1, 1]},
    ]
    rows = [row | change for row, change in zip(rows, changes, strict=True)]
    swept = sweep(tmp_path, rows, models, forecast={"distances": 2})
    scored = swept.summary.query("analysis == 'brain_score'").groupby("model").subject.agg(set)
    assert scored.to_dict() == {"lm": {"s0", "s2"}, "ear": {"s0", "s1"}}
    assert set(swept.summary.query("analysis == 'forecast'").model) == {"lm"}
    causes = {failure.item[-1]: failure.cause for failure in swept.failures}
    assert "silent.wav is silent" in causes["5"]
    assert "40 of 60 seconds of audio lie outside the scan" in causes["6"]
    assert "no words or audio file" in causes["7"]
    assert "s2: a run has no audio, so a speech model has no score." in swept.cautions
    page = visit(swept.folder)
    drawn = page.evaluate(
        "document.querySelector('#figure-layers .panels > div').data.map((each) => [each.name, each.x])"
    )
    assert dict(drawn)["ear"] == [-1, 1]
    assert "log mel" in dict(drawn)
    assert page.faults == []


@pytest.mark.parametrize(
    ("model", "settings", "message"),
    [
        ({"layers": -4}, {}, "has the layers -3 to 2, and no layer -4"),
        ({"window": 2}, {}, "fills a 2 s `window`"),
        ({"name": "./gone"}, {}, "gone does not exist"),
        ({}, {"forecast": {"distances": 4}}, "needs a language model"),
        ({}, {"contrasts": {"mine": ["ear", "eye"]}}, "no model is named 'eye'"),
        ({}, {"specificity": {"random": "ear", "native": "ear"}}, "two neighbours"),
    ],
)
def test_a_bad_sweep_is_refused_before_any_work(tmp_path, tiny_speech, sent, model, settings, message):
    with pytest.raises(InputError, match=message):
        sweep(
            tmp_path, study(tmp_path, 1, 40), [{"name": str(tiny_speech), "label": "ear"} | model], **settings
        )
    assert not sent


@pytest.mark.parametrize("named", [{}, {"words": {"tale": "w.tsv"}}, {"audio": {"tale": "own.mp3"}}])
def test_bids_audio_starts_at_its_event(tmp_path, named):
    for folder in ("sub-1/func", "derivatives/fmriprep/sub-1/func"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "sub-1/func/sub-1_task-tale_events.tsv").write_text(
        "onset\tstim_file\n0\tn/a\n12.5\ttale.wav\n"
    )
    (tmp_path / "derivatives/fmriprep/sub-1/func/sub-1_task-tale_space-T1w_desc-preproc_bold.nii").touch()
    [found], _ = find_recordings(Bids(root=tmp_path, task="tale", space="T1w", **named), ["audio"])
    assert found.audio.name == ("own.mp3" if "audio" in named else "tale.wav")
    assert found.offset - found.audio_onset == -12.5


@pytest.mark.heavy
def test_the_hierarchy_of_the_real_model_is_recovered(data, tmp_path, sent):
    wave = np.concatenate([read_audio(path, RATE) for path in audio_files(data / "librispeech-sample")])
    soundfile.write(tmp_path / "speech.flac", wave, RATE)
    layers, planted, rng = (
        windowed(WAV2VEC2, wave, precision="auto"),
        [-7, -1, 4, 8, 12],
        np.random.default_rng(0),
    )
    times = 20 + np.arange(96)
    signal = np.hstack([example.mixed(rng, zscore(at_times(layers[k], times)), 200) for k in planted])
    pd.DataFrame({"region": np.repeat([f"layer {k}" for k in planted], 200)}).to_csv(tmp_path / "atlas.csv")
    rows = [
        {"subject": n, "bold": f"{n}.npy", "tr": 1, "offset": 20, "audio": "speech.flac"} for n in range(2)
    ]
    for row in rows:
        np.save(tmp_path / row["bold"], signal + 0.5 * rng.standard_normal(signal.shape))
    model = {"name": WAV2VEC2, "layers": planted, "precision": "auto"}
    swept = sweep(tmp_path, rows, [model], atlas="atlas.csv", controls=[], partial_stories=True)
    best = swept.best.set_index("region").best
    assert [best[f"layer {k}"] for k in planted] == planted
