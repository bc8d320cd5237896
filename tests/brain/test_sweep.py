import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy.stats import pearsonr, zscore

from predcouncil import InputError, Sweep, brain_sweep, map_papers, report_map
from predcouncil.agents.encoder.fitter import RidgeFitter
from predcouncil.agents.encoder.language import LanguageModel
from predcouncil.files.brain.transcripts import read_words
from predcouncil.pipelines.brain import cohorts, plan
from predcouncil.schemas.artifacts import Fingerprint
from predcouncil.schemas.sweep import SweepModel
from predcouncil.store.database import open_store
from tests.brain.reference import reference_score
from tests.brain.studies import GPT2, TR, Notices, array_study, example, write_story, write_sweep
from tests.report.conftest import browser, visit  # noqa: F401


def activations(name, path, layers):
    model, transcript = SweepModel(name=str(name)), read_words(path)
    return LanguageModel(model, model.weights).activations(transcript.text, layers), transcript.onsets


@pytest.mark.parametrize(("asked", "gap"), [({}, 6), ({"gap": 0}, 0)])
def test_two_stories_and_a_forecast_equal_scikit_learn(tmp_path, tiny_model, sent, monkeypatch, asked, gap):
    for module in (cohorts, plan):
        monkeypatch.setattr(module, "BATCH_VALUES", 2000)
    rng, rows, present, future, responses = np.random.default_rng(0), [], [], [], []
    for seed, (volumes, offset) in enumerate([(90, 0), (70, -3)]):
        write_story(tmp_path / f"{seed}.tsv", volumes, seed)
        (early, late), onsets = activations(tiny_model, tmp_path / f"{seed}.tsv", [1, 2])
        heard = (onsets - offset) // TR == np.arange(volumes)[:, None]
        present.append(heard @ late)
        ahead = np.pad(early, ((0, 4), (0, 0)))
        future.append(heard @ np.hstack([ahead[step:][: len(early)] for step in (2, 3, 4)]))
        y = example.mixed(rng, np.roll(future[-1], 1, 0), 30) + rng.standard_normal((volumes, 30))
        np.save(tmp_path / f"{seed}.npy", 500 * seed + y)
        responses.append((y - y.mean(0)) / y.std(0))
        rows.append(
            {"subject": "A", "bold": f"{seed}.npy", "tr": TR, "offset": offset, "words": f"{seed}.tsv"}
        )
    sweep = write_sweep(tmp_path, tiny_model, rows, [1, 2], forecast={"distances": [4], "width": 3}, **asked)
    swept = brain_sweep(sweep, tmp_path / "out")
    x, window, y, runs = *map(np.vstack, (present, future, responses)), np.repeat([0, 1], [90, 70])
    alone, both = (reference_score(blocks, y, 5, runs=runs, gap=gap) for blocks in ([x], [x, window]))
    maps = tmp_path / "out/maps/subjects/A"
    assert np.load(maps / "brain_score_model-lm_layer-2.npy") == pytest.approx(alone, abs=1e-3)
    assert np.load(maps / "forecast_model-lm_layer-1_distance-4.npy") == pytest.approx(both - alone, abs=1e-3)
    written = pd.read_csv(swept.folder / "summary.csv")
    assert list(written) == ["subject", "analysis", "model", "layer", "distance", "region", "r"]
    assert written.query("analysis == 'brain_score' and layer == 2").r.item() == pytest.approx(
        alone.mean(), abs=1e-3
    )


@pytest.mark.parametrize("subjects", [1, 6])
def test_planted_distances_and_depths_are_recovered(tmp_path, tiny_model, sent, subjects):
    rng, volumes, planted = np.random.default_rng(0), 400, {"near": (0, 4), "far": (3, 12)}
    write_story(tmp_path / "words.tsv", volumes)
    layers, onsets = activations(tiny_model, tmp_path / "words.tsv", range(4))
    drives = [
        example.drive(layers[k], onsets, volumes, example.forecast_steps(d)) for k, d in planted.values()
    ]
    signal = np.hstack([*(example.mixed(rng, drive, 20) for drive in drives), np.zeros((volumes, 20))])
    pd.DataFrame({"region": np.repeat([*planted, "noise"], 20)}).to_csv(tmp_path / "atlas.csv")
    rows = [{"subject": n, "bold": f"{n}.npy", "tr": TR, "words": "words.tsv"} for n in range(subjects)]
    for row in rows:
        np.save(tmp_path / row["bold"], signal + example.slow_noise(rng, signal.shape))
    forecast = {"distances": [0, 4, 8, 12, 16], "grid": subjects > 1}
    settings = {"forecast": forecast, "atlas": "atlas.csv", "controls": [], "permutations": 40}
    swept = brain_sweep(write_sweep(tmp_path, tiny_model, rows, [0, 2, 3], **settings), tmp_path / "out")
    best = swept.best.set_index(["region", "kind"])
    assert best.loc["noise", ["best", "mean_argmax"]].isna().all(axis=None)
    for region, (depth, distance) in planted.items():
        curve = swept.group.query("analysis == 'forecast' and layer == 2 and region == @region")
        assert (best.best[region, "depth"], curve.distance[curve.r.idxmax()]) == (depth, distance)
        if forecast["grid"]:
            gains = swept.group.query("analysis == 'forecast' and region == @region").set_index(
                ["layer", "distance"]
            )
            assert (gains.r.idxmax(), gains.r.max() > 0.05) == ((depth, distance), True)
    # Distances are read at the main layer. What is planted at layer 0 gains too little there to be named.
    assert (best.best["far", "distance"], best.r["far", "distance"] > 0.03) == (12, True)
    assert best.r["noise"].abs().max() < 0.03
    tested = (
        swept.permutations if subjects == 1 else swept.group.query("analysis == 'brain_score' and layer == 2")
    )
    assert (tested.set_index("region").p[["near", "far", "noise"]] < 0.05).tolist() == [True, True, False]


def test_only_what_is_missing_is_done(tmp_path, tiny_model, sent):
    rows = array_study(tmp_path, 4)

    def work(rows, **settings):
        sent.clear()
        brain_sweep(write_sweep(tmp_path, tiny_model, rows, controls=[], **settings), tmp_path / "out")
        return list(sent)

    assert work(rows[:3], layers=[1, 2]) == [("lm", 2), ("fits", 6)]
    first = (tmp_path / "out/summary.csv").read_bytes()
    assert work(rows[:3], layers=[1, 2]) == []
    shutil.rmtree(tmp_path / "out/work")
    assert work(rows[:3], layers=[1, 2]) == [("lm", 2), ("fits", 6)]
    assert (tmp_path / "out/summary.csv").read_bytes() == first
    (tmp_path / "out/maps/mine.txt").touch()
    assert work(rows) == [("fits", 1)]
    assert not list((tmp_path / "out/maps").rglob("*layer-1*"))
    assert (tmp_path / "out/maps/mine.txt").exists()
    np.save(tmp_path / "s0.npy", np.load(tmp_path / "s0.npy")[::-1])
    assert work(rows) == [("fits", 1)]
    assert work(rows, delays=3) == [("fits", 4)]


def test_each_bad_row_is_named_before_any_work_and_sinks_no_other(tmp_path, tiny_model, sent):
    rows = array_study(tmp_path, 11)
    pd.read_csv(tmp_path / "words.tsv", sep="\t").eval("onset = 1000 * onset").to_csv(tmp_path / "ms.csv")
    holed = np.load(tmp_path / "s1.npy")
    holed[:, 0], holed[3, 1] = 7, np.nan
    np.save(tmp_path / "s1.npy", holed)
    np.save(tmp_path / "flat.npy", np.ones((80, 4)))
    (tmp_path / "cut.npy").write_bytes((tmp_path / "s0.npy").read_bytes()[:500])
    faults = {
        4: ({"tr": 2000}, "milliseconds"),
        5: ({"tr": 1}, "words lie outside the scan"),
        6: ({"words": "ms.csv"}, "milliseconds"),
        7: ({"offset": 900}, "all words lie outside the scan"),
        8: ({"bold": "gone.npy"}, "gone.npy does not exist"),
        9: ({"bold": "flat.npy"}, "4 are constant"),
        10: ({"bold": "cut.npy"}, "cut.npy cannot be read"),
        11: ({"tr": "two"}, "tr should be a number"),
    }
    for row, (change, _) in [*faults.items(), (12, ({"tr": 3}, ""))]:
        rows[row - 2] |= change
    notices = Notices()
    notices.notice = lambda message: notices.heard.append((message, len(sent)))
    swept = brain_sweep(write_sweep(tmp_path, tiny_model, rows), tmp_path / "out", observer=notices)
    early = "\n".join(message for message, batches in notices.heard if not batches)
    causes = {failure.item: failure.cause for failure in swept.failures}
    assert len(causes) == len(faults)
    for row, (_, cause) in faults.items():
        assert cause in causes[f"recordings.tsv, row {row}"] in early
    assert "row 3: of its 4 targets, 1 are constant and 1 hold NaN" in early
    assert "row 12: the scan goes on for" in early
    assert set(swept.summary.subject) == {"s0", "s1", "s10"}
    assert np.isnan(np.load(swept.folder / "maps/subjects/s1/word_rate.npy")).tolist() == [1, 1, 0, 0]


def test_a_story_may_be_spread_over_runs_and_subjects_over_spaces(tmp_path, tiny_model, sent):
    rows, whole = array_study(tmp_path, 2), np.load(tmp_path / "s0.npy")
    np.save(tmp_path / "a.npy", whole[:40, :3])
    np.save(tmp_path / "b.npy", whole[40:, :3])
    rows[:1] = [rows[0] | {"bold": "a.npy"}, rows[0] | {"bold": "b.npy", "offset": 40 * TR}]
    swept = brain_sweep(write_sweep(tmp_path, tiny_model, rows), tmp_path / "out")
    assert not swept.failures
    assert ["2 spaces" in caution for caution in swept.cautions] == [True]
    assert (swept.summary.query("analysis == 'word_rate'").r > 0.4).tolist() == [True, True]


def test_a_fit_that_fails_is_named_and_tried_again(tmp_path, tiny_model, sent, monkeypatch):
    sweep, score = write_sweep(tmp_path, tiny_model, array_study(tmp_path, 2)), RidgeFitter._score
    with monkeypatch.context() as broken:
        broken.setattr(RidgeFitter, "_score", lambda *given: 1 / 0 if given[-1].chunk else score(*given))
        swept = brain_sweep(sweep, tmp_path / "out")
    assert [(each.item[:3], each.cause[:4]) for each in swept.failures] == [("s1:", "Zero")]
    assert set(swept.summary.query("analysis == 'brain_score'").subject) == {"s0"}
    assert not brain_sweep(sweep, tmp_path / "out").failures


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"layers": [9]}, "lm has the layers 0 to 3, and no layer 9"),
        ({"forcast": {}}, "did you mean 'forecast'"),
        ({"atlas": "destrieux"}, "fsaverage"),
        ({"atlas": "atlas.csv"}, "atlas.csv does not exist"),
        ({"forecast": {"distances": 4, "syntax": True, "parser": "no_such_pipeline"}}, "needs spaCy"),
        ({"folds": 40}, "No scan can be scored.\n  recordings.tsv, row 2: 40 folds need"),
        ({"models": ["sentence-transformers/all-MiniLM-L6-v2"]}, "no causal language model"),
    ],
)
def test_a_bad_sweep_is_refused_before_any_work(tmp_path, tiny_model, sent, settings, message):
    with pytest.raises(InputError, match=message):
        brain_sweep(write_sweep(tmp_path, tiny_model, array_study(tmp_path, 1), **settings), tmp_path / "out")
    assert not sent


def test_a_model_that_fails_altogether_is_named_in_a_report(tmp_path, tiny_model, sent):
    broken = shutil.copytree(tiny_model, tmp_path / "broken")
    (broken / "model.safetensors").write_bytes(b"cut short")
    settings = {"controls": [], "forecast": {"distances": [0, 4]}, "permutations": 20}
    swept = brain_sweep(
        write_sweep(tmp_path, broken, array_study(tmp_path, 1), [1, 2], **settings), tmp_path / "out"
    )
    assert [failure.item for failure in swept.failures] == ["s0: brain_score of lm and forecast of lm"]
    assert swept.summary.empty
    assert "lm has no scores" in swept.report.read_text()


def test_a_sweeps_folder_is_refused_as_a_map(tmp_path, tiny_model, sent):
    swept = brain_sweep(write_sweep(tmp_path, tiny_model, array_study(tmp_path, 1)), tmp_path / "out")
    (tmp_path / "paper.md").write_text("A paper.")
    with pytest.raises(InputError, match="holds a brain sweep"):
        map_papers(tmp_path / "paper.md", swept.folder)
    with pytest.raises(InputError, match="holds a brain sweep"):
        report_map(swept.folder)


def test_a_maps_folder_is_refused(tmp_path, tiny_model, sent):
    with open_store(tmp_path / "out", create=True) as store:
        store.set_record("settings", Fingerprint(sha256=""))
    with pytest.raises(InputError, match="holds a literature map"):
        brain_sweep(write_sweep(tmp_path, tiny_model, array_study(tmp_path, 1)), tmp_path / "out")


def test_the_page_draws_and_keeps_names_as_text(tmp_path, tiny_model, sent, visit):  # noqa: F811
    rows, names = array_study(tmp_path, 2), ["LPTL", "<img src=x onerror=alert(1)>", "=1+1", "Área 4"]
    for row, subject in zip(rows, ["../up", "</script>"], strict=True):
        pd.DataFrame(np.load(tmp_path / row["bold"]), columns=names).to_csv(tmp_path / f"{row['bold']}.csv")
        row.update(subject=subject, bold=f"{row['bold']}.csv")
    sweep = write_sweep(tmp_path, tiny_model, rows, [1, 2], forecast={"distances": [0, 4]}, permutations=20)
    swept = brain_sweep(sweep, tmp_path / "out")
    page = visit(swept.folder)
    menu = page.locator("#figure-layers select")
    assert menu.locator("option").all_inner_texts() == ["all", *names]
    menu.select_option("LPTL")
    drawn = page.evaluate("document.querySelector('#figure-distances .panels > div').data[0].y")
    expected = swept.group.query("analysis == 'forecast' and layer == 2 and region == 'LPTL'").r
    assert drawn == pytest.approx(expected.tolist(), abs=1e-4)
    assert page.faults == []
    assert "'=1+1" in (swept.folder / "summary.csv").read_text()
    assert sorted(path.name for path in (swept.folder / "maps").iterdir()) == ["group", "subjects"]


@pytest.mark.heavy
def test_the_command_runs_on_ray_and_a_finished_sweep_starts_nothing(tmp_path, tiny_model):
    rows = array_study(tmp_path, 3)
    rows[2]["bold"] = "gone.npy"
    arguments = [
        "-m",
        "predcouncil",
        "brain",
        write_sweep(tmp_path, tiny_model, rows),
        "--out",
        tmp_path / "out",
    ]
    first = subprocess.run([sys.executable, *arguments], capture_output=True, text=True)
    assert first.returncode == 1, first.stderr
    assert "Failed: recordings.tsv, row 4" in first.stderr
    assert "lm, layer 2: mean r" in first.stdout
    again = subprocess.run([sys.executable, "-X", "importtime", *arguments], capture_output=True, text=True)
    assert again.stdout == first.stdout
    assert not {"ray", "torch"} & {line.rpartition("|")[2].strip() for line in again.stderr.splitlines()}


@pytest.mark.heavy
def test_gpt2_predicts_the_listeners_of_alice(data, tmp_path, sent):
    alice, rows = np.load(data / "alice-fmri/roi_timecourses.npz"), []
    for subject, bold in zip(alice["subjects"], alice["bold_10mm"], strict=True):
        pd.DataFrame(bold, columns=alice["rois"]).to_csv(tmp_path / f"{subject}.csv", index=False)
        words = data / "alice-fmri/annotations.tsv"
        rows.append({"subject": subject, "bold": f"{subject}.csv", "tr": 2, "offset": 20, "words": words})
    settings = {"controls": ["word_rate", "ceiling"], "permutations": None}
    usual, papers = (
        brain_sweep(
            write_sweep(tmp_path, GPT2, rows, [8], gap=gap, **settings), tmp_path / "out"
        ).group.set_index(["analysis", "region"])
        for gap in (None, 0)
    )
    assert usual.r["brain_score", "all"] == pytest.approx(0.12, abs=0.015)
    assert usual.r["brain_score"].idxmax() == "LPTL"
    assert max(usual.p["brain_score", "all"], usual.q["brain_score", "LPTL"]) < 0.01
    r = papers.r
    assert r["brain_score", "all"] == pytest.approx(0.13, abs=0.015)
    assert r["brain_score"].idxmax() == "LPTL"
    assert r["brain_score", "LPTL"] == pytest.approx(0.19, abs=0.025)
    assert r["word_rate", "all"] == pytest.approx(0.04, abs=0.015)
    y = zscore(alice["bold_10mm"], axis=1)
    folds = [pearsonr(part, part.sum(0) - part, axis=1).statistic for part in np.array_split(y, 5, axis=1)]
    assert r["ceiling"][alice["rois"]].tolist() == pytest.approx(np.mean(folds, axis=(0, 1)), abs=1e-4)


def test_a_dictionary_and_an_object_are_the_same_sweep_as_their_file(tmp_path, tiny_model, sent, monkeypatch):
    file = write_sweep(tmp_path, tiny_model, array_study(tmp_path, 2))
    summary = brain_sweep(file, tmp_path / "out").summary
    sent.clear()
    monkeypatch.chdir(tmp_path)
    settings = yaml.safe_load(file.read_text())
    for given in (settings, Sweep(**settings)):
        assert brain_sweep(given, "out").summary.equals(summary)
    assert not sent
    with pytest.raises(InputError, match=r"The sweep: model: unknown key .did you mean 'models'"):
        brain_sweep({"model": []}, "out")
