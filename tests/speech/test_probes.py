import numpy as np
import pandas as pd
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import pearsonr
from sklearn.preprocessing import StandardScaler
from transformers import AutoModel

from predcouncil import InputError, speech_probe
from predcouncil.agents.speech.folds import probe_folds
from predcouncil.analysis.significance import above_zero_p
from predcouncil.analysis.speech.tables import by_source
from predcouncil.files.audio import audio_files
from predcouncil.files.speech.alignments import read_intervals
from predcouncil.files.speech.clips import read_clips
from predcouncil.report.speech import probe_sheet
from predcouncil.schemas.speech import SpeechSettings
from tests.brain.reference import ridge_cv
from tests.brain.test_features import parser_name  # noqa: F401
from tests.speech.reference import RATE, babble, read_audio, single_pass, standardised


def plain_phone_probe(model, folder, layer):
    network, rows, phones, speakers = AutoModel.from_pretrained(model), [], [], []
    for file in audio_files(folder):
        frames = single_pass(network, standardised(read_audio(file, RATE)))[layer]
        centres = (320 * np.arange(len(frames)) + 235) / RATE
        for label, onset, offset in read_intervals(file.with_suffix(".TextGrid"), "phone"):
            inside = (centres >= onset) & (centres < offset)
            rows.append(
                frames[inside].mean(0)
                if inside.any()
                else frames[min((centres < onset).sum(), len(frames) - 1)]
            )
            phones.append(label)
            speakers.append(file.parent.name)
    x, y, scores = np.array(rows), pd.get_dummies(phones).to_numpy(float), []
    for speaker in set(speakers):
        test = np.array(speakers) == speaker
        z, known = StandardScaler().fit(x[~test]).transform(x), y[test].any(0) & y[~test].any(0)
        scores.append(
            pearsonr(ridge_cv(z[~test], y[~test][:, known], z[test]), y[test][:, known]).statistic.mean()
        )
    return np.mean(scores)


def test_all_five_probes_run_and_phones_equal_scikit_learn(spoken, tmp_path, tiny_speech, sent, parser_name):  # noqa: F811
    options = {"models": tiny_speech, "layers": [-1], "parser": parser_name, "components": 0}
    found = speech_probe(spoken, tmp_path, **options)
    r = found.tables["probes"].set_index(["weights", "probe"]).r
    assert not found.failures + found.cautions
    assert list(r["trained"].index) == ["mel", "phones", "words", "parts_of_speech", "sentences"]
    assert r["trained", "phones"] == pytest.approx(plain_phone_probe(tiny_speech, spoken, -1), abs=0.003)
    assert (
        min(r["trained", "mel"], r["none", "phones"], r["none", "words"], r["none", "parts_of_speech"]) > 0.15
    )
    sent.clear()
    assert speech_probe(spoken, tmp_path, **options).findings == found.findings
    assert not sent


@pytest.mark.parametrize(("effect", "least", "most"), [(0, 0, 0.08), (0.3, 0.95, 1)])
def test_a_best_layer_is_named_only_above_chance(effect, least, most):
    rng, named = np.random.default_rng(0), []
    settings = SpeechSettings(models=[{"name": "m"}], most=1)
    for _ in range(100):
        folds = 0.05 * rng.standard_normal((13, 5)) + effect * (np.arange(13) == 7)[:, None]
        rows = [("m", "trained", k, "phones", r.mean(), 0, above_zero_p(r)) for k, r in enumerate(folds)]
        [finding] = probe_sheet(
            "", (5, 5), by_source(rows, ["probe", "r", "sem", "p"]), (), settings
        ).findings
        named.append("best in layer" in finding)
    assert least <= np.mean(named) <= most


def test_a_probe_learns_only_from_other_speakers(tmp_path, tiny_speech, sent):
    """Two speakers use the same two tones for opposite phones, so each misleads about the other."""
    time, rng = np.arange(2 * RATE) / RATE, np.random.default_rng(0)
    for speaker, tones in enumerate([(300, 2500), (2500, 300)]):
        (tmp_path / str(speaker)).mkdir()
        hertz = np.tile(np.repeat(tones, RATE // 10), 10)
        wave = 0.3 * np.sin(2 * np.pi * hertz * time) + 0.01 * rng.standard_normal(len(time))
        soundfile.write(tmp_path / f"{speaker}/SA1.WAV", wave, RATE, format="NIST")
        (tmp_path / f"{speaker}/SA1.PHN").write_text(
            "".join(f"{1600 * n} {1600 * n + 1600} {'ab'[n % 2]}\n" for n in range(20))
        )
    found = speech_probe(tmp_path, tmp_path / "out", models=tiny_speech, layers=[0])
    assert found.tables["probes"].query("model == 'log_mel'").r.item() < -0.5
    assert [caution[:21] for caution in found.cautions] == ["No probe of words: th", "No probe of sentences"]


def test_alignments_and_tables_of_clips(tmp_path):
    (tmp_path / "a.csv").write_text("Phone;Start;End\nb;0,3;0,4\nsil;0;0,1\na;0,1;0,3\n")
    (tmp_path / "a.PHN").write_text("0 1600 h#\r\n1600 4800 a\r\n4800 6400 b\r\n")
    for name in ("a.csv", "a.PHN"):
        assert read_intervals(tmp_path / name, "phone") == [("a", 0.1, 0.3), ("b", 0.3, 0.4)]
    (tmp_path / "clips.csv").write_text("File,Speaker,onset,offset\nx\\a.wav,1,,\nb.wav,,,\nc.wav,2,3,1\n")
    [clip], failures = read_clips(tmp_path / "clips.csv")
    assert clip.audio == tmp_path / "x/a.wav"
    assert [failure.item[-5:] for failure in failures] == ["row 3", "row 4"]


@pytest.mark.parametrize(
    ("speakers", "seconds", "end", "message"),
    [
        ("aa", 1, 1, "they need two"),
        ("ab", 1, 900, "lie beyond its 1.00 s"),
        ("ab", 301, 1, "over the limit of 300 s"),
    ],
)
def test_bad_clips_are_refused_before_any_work(tmp_path, tiny_speech, sent, speakers, seconds, end, message):
    soundfile.write(tmp_path / "a.wav", babble(seconds, rate=1000), 1000)
    (tmp_path / "a.csv").write_text(f"word,onset,offset\nyes,0,{end}\n")
    pd.DataFrame({"audio": "a.wav", "speaker": list(speakers), "words": "a.csv"}).to_csv(
        tmp_path / "clips.csv"
    )
    with pytest.raises(InputError, match=message):
        speech_probe(tmp_path / "clips.csv", tmp_path / "out", models=tiny_speech)
    assert not sent


@given(st.lists(st.tuples(st.sampled_from("abcdefg"), st.sampled_from(["", *"stuvwxyz"])), max_size=30))
def test_no_speaker_and_no_sentence_is_on_both_sides_of_a_fold(clips):
    speakers, sentences = (np.repeat([clip[n] for clip in clips], 6) for n in (0, 1))
    folds = probe_folds(list(speakers), list(sentences), np.random.default_rng(0))
    for fold in folds:
        assert set(speakers[fold.train]).isdisjoint(speakers[fold.test])
        assert set(sentences[fold.train]) & set(sentences[fold.test]) <= {""}
    tested = [row for fold in folds for row in fold.test]
    assert len(tested) == len(set(tested))


def test_a_sentence_that_all_speakers_say_is_not_known_again(tmp_path, tiny_speech, sent):
    """Each sentence has a sound of its own, and phones that have nothing to do with it."""
    rng = np.random.default_rng(0)
    for sentence in range(40):
        wave, phones = babble(1, sentence), rng.choice(list("aeiou"), 5)
        for speaker in "abc":
            (stem := tmp_path / speaker / str(sentence)).parent.mkdir(exist_ok=True)
            soundfile.write(stem.with_suffix(".wav"), wave + 1e-4 * rng.standard_normal(RATE), RATE)
            for suffix, labels in {".PHN": phones, ".WRD": [f"w{sentence}", *"bcde"]}.items():
                rows = (f"{3200 * n} {3200 * n + 3200} {label}\n" for n, label in enumerate(labels))
                stem.with_suffix(suffix).write_text("".join(rows))
    found = speech_probe(tmp_path, tmp_path / "out", models=tiny_speech, layers=[0], controls=False)
    r = found.tables["probes"].set_index("probe").r
    assert r["mel"] > 0.3
    assert r[["phones", "sentences"]].abs().max() < 0.12
