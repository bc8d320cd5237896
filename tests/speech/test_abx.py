import shutil
import subprocess
import sys
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
import soundfile
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.stats import spearmanr
from statsmodels.formula.api import probit
from transformers import AutoModel

from predcouncil import InputError, speech_abx, speech_link
from predcouncil.agents.speech import dtw
from predcouncil.analysis.speech.abx import abx_errors
from predcouncil.pipelines.speech.settings import asked_settings
from tests.report.conftest import browser, visit  # noqa: F401
from tests.speech.reference import RATE, babble, read_audio, single_pass, standardised

NAMES = "{label}_{speaker}_{take}"


def plain_dtw(a, b):
    cost = np.arccos((1 - cdist(a, b, "cosine")).clip(-1, 1)) / np.pi
    total = np.full((len(a) + 1, len(b) + 1), np.inf)
    total[0, 0] = 0
    for i, j in np.ndindex(cost.shape):
        total[i + 1, j + 1] = cost[i, j] + min(total[i, j], total[i, j + 1], total[i + 1, j])
    return total[-1, -1] / max(cost.shape)


def plain_abx(distance, items):
    """Every triplet in turn: the error by mode and by X's speaker."""
    rows = [
        (
            a.speaker == x.speaker,
            x.speaker,
            a.label,
            b.label,
            a.speaker,
            a.context,
            (1 + np.sign(distance[a.Index, x.Index] - distance[b.Index, x.Index])) / 2,
        )
        for a, b, x in permutations(items.itertuples(), 3)
        if a.label == x.label != b.label and a.speaker == b.speaker and a.context == b.context == x.context
    ]
    errors = pd.DataFrame(rows).groupby([0, 1, 2, 3, 4, 5])[6].mean()
    return errors.groupby(level=[0, 1, 2, 3]).mean().groupby(level=[0, 1]).mean()


@pytest.fixture
def clips(tmp_path):
    """Two speakers say three sounds twice."""
    (folder := tmp_path / "clips").mkdir()
    for n, (label, speaker, take) in enumerate(np.ndindex(3, 2, 2)):
        wave = babble(0.3, label)[: 3000 + 150 * n] + babble(0.3, 10 + n)[: 3000 + 150 * n]
        soundfile.write(folder / f"{label}_{'ab'[speaker]}_{take}.wav", wave, RATE)
    return folder


def plain_distances(model, files, layer):
    network = AutoModel.from_pretrained(model)
    frames = [single_pass(network, standardised(read_audio(file, RATE)))[layer] for file in files]
    return np.array([[plain_dtw(a, b) for a in frames] for b in frames])


@settings(max_examples=15)
@given(st.lists(st.integers(1, 12), min_size=1, max_size=7), st.integers(1, 40))
def test_dtw_equals_the_plain_recurrence(lengths, tile):
    sounds = [
        np.random.default_rng(n).standard_normal((length, 5), np.float32) for n, length in enumerate(lengths)
    ]
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(dtw._TILE_FRAMES, "cpu", tile)
        found = dtw.dtw_distances(sounds, torch.device("cpu"))
    assert found == pytest.approx(np.array([[plain_dtw(a, b) for a in sounds] for b in sounds]), abs=2e-4)


@pytest.mark.parametrize("seed", range(3))
def test_errors_equal_a_count_of_every_triplet(seed):
    rng = np.random.default_rng(seed)
    items = pd.DataFrame(rng.integers([3, 3, 2], size=(30, 3)), columns=["label", "speaker", "context"])
    distance = rng.integers(4, size=(30, 30)).astype(float)
    distance += distance.T
    groups = list(items.groupby("context").indices.values())
    squares = [distance[np.ix_(group, group)] for group in groups]
    found = abx_errors(squares, groups, items.label.to_numpy(), items.speaker.to_numpy())
    expected = plain_abx(distance, items).unstack().reindex(index=[False, True], columns=range(3))
    assert found == pytest.approx(expected.to_numpy(), nan_ok=True)


def test_the_job_equals_plain_loops_and_names_bad_clips(clips, tmp_path, tiny_speech, sent, visit):  # noqa: F811
    files = sorted(clips.iterdir())
    (clips / "0_a_9.wav").write_text("no sound")
    shutil.copy(files[0], clips / "stray.wav")
    found = speech_abx(clips, tmp_path / "out", models=tiny_speech, layers=[-2, 1], names=NAMES)
    assert [failure.item for failure in found.failures] == ["stray.wav", "0_a_9.wav"]
    items = pd.DataFrame(
        [file.stem.split("_") for file in files], columns=["label", "speaker", "take"]
    ).assign(context=0)
    for layer in (-2, 1):
        errors = found.tables["abx_speakers"].query(f"weights == 'trained' and layer == {layer}").error
        assert errors.tolist() == pytest.approx(
            plain_abx(plain_distances(tiny_speech, files, layer), items).tolist()
        )
    assert set(pd.read_csv(found.folder / "abx.csv").weights) == {"trained", "untrained", "none"}
    assert visit(found.folder).faults == []
    sent.clear()
    assert (
        speech_abx(clips, found.folder, models=tiny_speech, layers=[-2, 1], names=NAMES).findings
        == found.findings
    )
    assert not sent


def test_vowels_are_cut_from_sentences(spoken, tmp_path, tiny_speech, sent):
    found = speech_abx(spoken / "vowels.tsv", tmp_path, models=tiny_speech, layers=[0], most=2)
    assert not found.failures
    assert found.tables["abx"].query("model == 'log_mel' and mode == 'within'").error.item() < 0.2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "needs to know what each clip says"),
        ({"names": "label"}, "fields in braces"),
        ({"names": "{label}-{speaker}"}, "No clip can be used.\n  0_a_0.wav: its name is not of the form"),
        ({"names": "{speaker}_{label}_{context}", "layers": [7]}, "no layer 7"),
        ({"names": "{label}_{speaker}_{speaker2}", "models": "./gone"}, "gone does not exist"),
        ({"names": "{label}"}, "no triplet"),
    ],
)
def test_bad_input_is_refused_before_any_work(clips, tmp_path, tiny_speech, sent, options, message):
    with pytest.raises(InputError, match=message):
        speech_abx(clips, tmp_path / "out", **{"models": tiny_speech} | options)
    assert not sent


def test_a_model_that_fails_is_named_beside_the_controls(clips, tmp_path, tiny_speech, sent):
    broken = shutil.copytree(tiny_speech, tmp_path / "broken")
    (broken / "model.safetensors").write_bytes(b"cut short")
    options = {"models": [{"name": str(broken), "label": "ear"}], "layers": [0], "names": NAMES}
    found = speech_abx(clips, tmp_path / "out", **options)
    assert [failure.item for failure in found.failures] == ["ear"]
    assert set(found.tables["abx"].weights) == {"untrained", "none"}
    assert speech_abx(clips, tmp_path / "alone", controls=False, **options).tables["abx"].empty


def test_the_layer_that_listeners_follow_accounts_best_for_them(clips, tmp_path, tiny_speech, sent):
    files, rng = sorted(clips.iterdir()), np.random.default_rng(0)
    distance = plain_distances(tiny_speech, files, 2)
    a, b, x = rng.permutation(list(permutations(range(12), 3)))[:60].T.repeat(8, axis=1)
    delta = distance[b, x] - distance[a, x]
    right = delta / delta.std() + 0.5 * rng.standard_normal(len(x)) > 0
    answers = {
        "individual": np.arange(len(x)) % 8,
        "TGT": a // 4,
        "OTH": b // 4,
        "binarized_answer": 2 * right - 1,
    }
    pd.DataFrame(answers | {"TGT_item": a, "OTH_item": b, "X_item": x, "known": delta}).to_csv(
        tmp_path / "answers.csv", index=False
    )
    pd.DataFrame({"audio": files, "speaker": "any", "item": range(12)}).to_csv(
        tmp_path / "clips.csv", index=False
    )
    found = speech_link(
        tmp_path / "answers.csv",
        tmp_path / "out",
        clips=tmp_path / "clips.csv",
        models=tiny_speech,
        layers=[-3, 2],
    )
    table = found.tables["link"]
    heard = table[table.weights != "given"].nlargest(1, "gain").iloc[0]
    assert (heard.weights, heard.layer) == ("trained", 2)
    assert heard.gain == pytest.approx(table.query("model == 'known'").gain.item(), rel=0.01)


def test_the_human_table_gives_its_accuracies_and_the_fit_of_statsmodels(data, tmp_path):
    path = data / "perceptimatic-human/humans_and_models.csv.gz"
    table = speech_link(path, tmp_path).tables["link"].set_index("model")
    assert table.accuracy[["listeners", "mfccs", "dpgmm"]].round(3).tolist() == [0.778, 0.782, 0.857]
    assert len(table) == 8
    raw = pd.read_csv(path).assign(
        right=lambda t: (t.binarized_answer > 0) * 1, spoken=lambda t: t.filename.str[:2]
    )
    fit = probit("right ~ C(individual) + spoken + TGT_first + nb_stimuli + scale(dpgmm)", raw).fit(
        disp=False
    )
    assert table.log_likelihood["dpgmm"] == pytest.approx(fit.llf, abs=0.01)
    assert table.slope["dpgmm"] == pytest.approx(fit.params["scale(dpgmm)"], abs=1e-3)
    pairs = np.sort(raw[["TGT", "OTH"]].to_numpy(), axis=1).T
    contrasts = raw.groupby([raw.spoken, *pairs])[["right", "dpgmm"]].mean()
    assert table.spearman["dpgmm"] == pytest.approx(spearmanr(contrasts).statistic)
    assert table.native["listeners"] == pytest.approx(raw.query("spoken == 'EN'").right.mean())


@pytest.mark.parametrize(
    ("row", "message"),
    [("1,a,b,maybe,0.3", "row 4, binarized_answer: 'maybe'"), ("1,a,b,1,", "row 4, mine: every trial")],
)
def test_a_bad_answer_is_named(tmp_path, row, message):
    (tmp_path / "a.csv").write_text(
        f"individual,TGT,OTH,binarized_answer,mine\n1,a,b,1,0.5\n2,a,b,-1,0.1\n{row}\n"
    )
    with pytest.raises(InputError, match=message):
        speech_link(tmp_path / "a.csv", tmp_path / "out")


@pytest.mark.heavy
def test_the_command_finds_trained_layers_best_on_the_digits_and_then_starts_nothing(data, tmp_path):
    arguments = ["-m", "predcouncil", "speech", "abx", data / "spoken-digits/recordings", "--out", tmp_path]
    arguments += ["--names", NAMES, "--most", "1", "--layer", "5"]
    first = subprocess.run([sys.executable, *arguments], capture_output=True, text=True)
    assert first.returncode == 0, first.stderr
    error = pd.read_csv(tmp_path / "abx.csv").query("mode == 'across'").set_index("weights").error
    assert error["trained"] < min(error["untrained"], error["none"]) - 0.05
    again = subprocess.run([sys.executable, "-X", "importtime", *arguments], capture_output=True, text=True)
    assert again.stdout == first.stdout
    assert not {"ray", "torch"} & {line.rpartition("|")[2].strip() for line in again.stderr.splitlines()}


@pytest.mark.parametrize(
    ("given", "layers"),
    [
        (np.array([0]), (0,)),
        (np.array([4, 8]), (4, 8)),
        (range(2), (0, 1)),
        (0, (0,)),
        ([], None),
        (None, None),
    ],
)
def test_layers_may_be_any_sequence_or_one_number(given, layers):
    assert asked_settings("model", given, most=1).models[0].layers == layers
