import numpy as np
import pytest
import soundfile
import soxr
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoModel
from transformers.audio_utils import mel_filter_bank, spectrogram, window_function

from predcouncil import InputError
from predcouncil.agents.encoder.language import untrained_network
from predcouncil.agents.speech.framing import Excerpt, Framing, statistics_of
from predcouncil.agents.speech.mel import LogMel
from predcouncil.files.audio import audio_files
from predcouncil.schemas.council import Model
from tests.speech.reference import (
    RATE,
    WAV2VEC2,
    babble,
    disagreement,
    read_audio,
    single_pass,
    standardised,
    tiny_speech_model,
    windowed,
)


@pytest.mark.parametrize(
    ("suffix", "rate", "channels", "tolerance"),
    [
        (".wav", 8000, 1, 2e-3),
        (".flac", 44_100, 2, 2e-3),
        (".wav", 48_000, 6, 2e-3),
        (".mp3", 44_100, 2, 0.05),
    ],
)
def test_any_format_rate_and_channel_count_gives_the_same_sound(tmp_path, suffix, rate, channels, tolerance):
    gains = np.linspace(0.5, 1.5, channels) if channels > 1 else [1]
    soundfile.write(path := tmp_path / f"é{suffix}", np.outer(babble(7, rate=rate), gains), rate)
    found = read_audio(path, RATE)
    assert disagreement(found[200:-200], babble(7)[200:-200]) < tolerance
    assert found == pytest.approx(
        soxr.resample(soundfile.read(path, always_2d=True)[0].mean(1), rate, RATE), abs=1e-5
    )


def test_a_bad_sound_file_is_named(tmp_path):
    (tmp_path / "text.wav").write_text("no sound")
    soundfile.write(tmp_path / "empty.wav", np.zeros(0), RATE)
    soundfile.write(tmp_path / "nan.wav", np.full(900, np.nan), RATE, "FLOAT")
    causes = {
        "text": "cannot be read",
        "empty": "holds no sound",
        "nan": "holds samples that are NaN",
        "gone": "does not exist",
    }
    for name, cause in causes.items():
        with pytest.raises(InputError, match=rf"{name}\.wav {cause}"):
            read_audio(tmp_path / f"{name}.wav", RATE)


@given(st.integers(400, 600_000), st.floats(1, 20), st.floats(0, 0.45))
def test_windows_keep_each_frame_once_and_away_from_their_edges(samples, seconds, share):
    framing = Framing(window=seconds, margin=share * seconds)
    windows, total, edge = (
        list(framing.windows(samples)),
        framing.count(samples),
        int(50 * share * seconds) - 1,
    )
    assert [frame for window in windows for frame in window.kept] == list(range(total))
    for heard, kept in windows:
        assert len(heard) <= 50 * seconds + 1e-6
        assert heard.start <= max(0, kept.start - edge)
        assert min(total, kept.stop + edge) <= heard.stop <= total


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("wav2vec2", {"conv_bias": True}),
        ("wav2vec2", {"feat_extract_norm": "layer", "do_stable_layer_norm": True, "conv_bias": True}),
        *(
            (kind, {})
            for kind in (
                "hubert",
                "wavlm",
                "data2vec-audio",
                "wav2vec2-conformer",
                "unispeech",
                "unispeech-sat",
            )
        ),
    ],
)
def test_every_relative_gives_what_one_pass_does(tmp_path, kind, settings):
    folder, wave = tiny_speech_model(tmp_path, kind, **settings), 0.1 + babble(4.3)
    expected = single_pass(AutoModel.from_pretrained(folder), standardised(wave))
    whole, parts = windowed(folder, wave), windowed(folder, wave, window=3.6, margin=1.6)
    assert sorted(whole) == [-3, -2, -1, 0, 1, 2]
    assert max(disagreement(whole[layer], expected[layer]) for layer in whole) < 1e-4
    assert max(disagreement(parts[layer], expected[layer]) for layer in range(-3, 1)) < 1e-4


def test_a_model_that_takes_raw_samples_gets_them(tmp_path):
    folder, wave = tiny_speech_model(tmp_path, feat_extract_norm="layer", conv_bias=True), babble(1)
    (folder / "preprocessor_config.json").write_text('{"do_normalize": false}')
    assert (
        disagreement(windowed(folder, wave)[2], single_pass(AutoModel.from_pretrained(folder), wave)[2])
        < 1e-4
    )


def test_log_mel_equals_that_of_transformers():
    wave, framing = babble(2), Framing()
    [heard] = LogMel().activations(
        [Excerpt(wave, tuple(framing.windows(len(wave))), statistics_of([wave], framing))], [None]
    )
    filters = mel_filter_bank(257, 80, 0, 8000, RATE, mel_scale="slaney")
    energy = spectrogram(
        standardised(wave), window_function(400), 400, 320, 512, 2, center=False, mel_filters=filters
    )
    assert np.abs(heard.values.numpy() - np.log(energy.T + 1e-4)).max() < 0.01


@pytest.mark.heavy
def test_windows_of_the_real_model_agree_with_one_pass(data):
    wave = np.concatenate([read_audio(path, RATE) for path in audio_files(data / "librispeech-sample")])[
        : 24 * RATE
    ]
    expected, found = (
        single_pass(AutoModel.from_pretrained(WAV2VEC2), standardised(wave)),
        windowed(WAV2VEC2, wave),
    )
    assert max(disagreement(found[layer], expected[layer]) for layer in range(-7, 1)) < 1e-4
    assert max(disagreement(found[layer], expected[layer]) for layer in range(1, 13)) < 0.4


def test_a_seed_gives_the_same_untrained_model_in_every_precision(tiny_speech):
    """On a GPU `auto` is bfloat16, so the control would otherwise depend on the machine."""
    whole, halved = (
        untrained_network(Model(model=str(tiny_speech), precision=each), 0)
        for each in ("float32", "bfloat16")
    )
    torch.testing.assert_close(list(halved.parameters()), [each.bfloat16() for each in whole.parameters()])
