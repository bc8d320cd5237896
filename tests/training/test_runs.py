"""The job, from files to a model."""

import shutil
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pandas as pd
import psutil
import pytest
import soundfile
import yaml
from transformers import AutoFeatureExtractor, AutoModelForCTC, AutoTokenizer

from predcouncil import InputError, brain_sweep, train
from predcouncil.actors.work import Observer
from predcouncil.agents.training.model_spec import model_spec_of
from predcouncil.pipelines.training import plan
from predcouncil.pipelines.training.settings import PRESETS, load_settings
from tests.brain.studies import array_study, write_sweep
from tests.jobs.commands import COMMAND, predcouncil, wait_until, write_yaml
from tests.speech.reference import read_audio
from tests.training.runs import ARCHITECTURE, assert_same_run, held_out, weights, write_settings, write_story

OBJECTIVES = ["long_range", "contrastive", "ctc"]


class StopAt(Observer):
    def __init__(self, step):
        self.step = step

    def progress(self, role, done, total):
        if role == "steps" and done >= self.step:
            raise KeyboardInterrupt


@pytest.mark.parametrize("precision", ["float32", pytest.param("bfloat16", marks=pytest.mark.heavy)])
@pytest.mark.parametrize("objective", OBJECTIVES)
def test_a_stopped_run_goes_on_to_the_same_bytes(objective, precision, gpt2, tmp_path, sent):
    train(write_settings(tmp_path, objective, gpt2, precision=precision), tmp_path / "whole")
    path = write_settings(tmp_path, objective, gpt2, precision=precision, checkpoint_every=2)
    with pytest.raises(KeyboardInterrupt):
        train(path, tmp_path / "cut", observer=StopAt(4))
    assert len(list((tmp_path / "cut/work").rglob("*.npz"))) == 1
    sent.clear()
    assert not train(path, tmp_path / "cut").failures
    assert len(sent) == 2, "the last stretch, and the model"
    assert_same_run(tmp_path / "cut", tmp_path / "whole")
    [state] = (file for file in (tmp_path / "cut/work").rglob("*") if file.is_file())
    assert not any("exp_avg" in name for name in np.load(state))


def test_tuning_lowers_both_losses_leaves_the_frozen_layers_and_feeds_a_sweep(gpt2, tmp_path, sent):
    write_story(tmp_path / "other.txt", seed=1)
    keys = {
        "steps": 40,
        "learning_rate": 0.02,
        "held_out": "other.txt",
        "keep_every": 20,
        "evaluate_every": 20,
        "precision": "bfloat16",
    }
    trained = train(write_settings(tmp_path, "long_range", gpt2, **keys), tmp_path / "out")
    curve = held_out(trained)
    assert curve.language[40] < curve.language[0] - 0.1
    assert curve.high_level[40] < min(curve.high_level[0], curve.chance[40]) - 0.3
    before, after, midway = weights(gpt2), weights(trained.model), weights(tmp_path / "out/models/step-20")
    assert before.keys() == after.keys()
    for name in before:
        frozen = name.startswith(("transformer.w", "transformer.h.0."))
        assert (
            np.array_equal(before[name], after[name]) == np.array_equal(midway[name], after[name]) == frozen
        )
    sweep = write_sweep(tmp_path, trained.model, array_study(tmp_path, 1), controls=[])
    swept = brain_sweep(sweep, tmp_path / "brain")
    assert not swept.failures
    assert swept.summary.r.notna().any()


@pytest.mark.parametrize(("labels", "steps"), [("phones", 150), ("characters", 2)])
def test_transformers_reads_the_transcripts_back_from_a_ctc_model(labels, steps, tmp_path, sent):
    architecture = ARCHITECTURE | {"layerdrop": 0.0, "mask_time_prob": 0.0, "num_hidden_layers": 1}
    keys = {"steps": steps, "evaluate_every": steps, "accumulate": 1, "batch_size": 2, "learning_rate": 0.005}
    path = write_settings(tmp_path, "ctc", labels=labels, architecture=architecture, **keys)
    trained = train(path, tmp_path / "out")
    tokenizer, said = (
        AutoTokenizer.from_pretrained(trained.model),
        pd.read_csv(tmp_path / "tunes/tunes.csv").text[0],
    )
    network = AutoModelForCTC.from_pretrained(trained.model)
    assert len(tokenizer) == network.config.vocab_size
    assert tokenizer.decode(tokenizer(said).input_ids) == said
    if labels == "phones":
        sound = read_audio(tmp_path / "tunes/0.wav", 16000)
        inputs = AutoFeatureExtractor.from_pretrained(trained.model)(
            sound, sampling_rate=16000, return_tensors="pt"
        )
        assert tokenizer.decode(network(**inputs).logits[0].argmax(1)) == said
        assert held_out(trained).error_rate[steps] == 0


def test_ctc_goes_on_from_a_self_supervised_model_with_its_convolutions_frozen(tmp_path, sent):
    first = train(write_settings(tmp_path, "contrastive"), tmp_path / "first").model
    path = write_settings(tmp_path, "ctc", model="first/model", freeze_convolutions=True, architecture={})
    before, after = weights(first), weights(train(path, tmp_path / "second").model)
    same = {name for name in before.keys() & after.keys() if np.array_equal(before[name], after[name])}
    assert same - {"wav2vec2.masked_spec_embed"} == {name for name in before if "feature_extractor" in name}
    with pytest.raises(InputError, match="does not fit the weights"):
        train(
            write_settings(tmp_path, "ctc", model="first/model", architecture={"hidden_size": 64}),
            tmp_path / "x",
        )


def test_a_finished_run_needs_no_torch_and_is_never_replaced(gpt2, tmp_path, sent):
    path, out = write_settings(tmp_path, "long_range", gpt2), tmp_path / "out"
    model = (train(path, out).model / "model.safetensors").read_bytes()
    code = (
        "import sys, predcouncil as p; p.train(*sys.argv[1:]); assert not {'torch', 'ray'} & {*sys.modules}"
    )
    subprocess.run([sys.executable, "-c", code, path, out], check=True)
    with pytest.raises(InputError, match=r"`alpha` was 0\.5 and is 1\.0"):
        train(write_settings(tmp_path, "long_range", gpt2, alpha=1), out)
    with pytest.raises(InputError, match="the data differ"):
        train(write_settings(tmp_path, "long_range", gpt2), out, data=write_story(tmp_path / "new.txt", 5))
    shutil.rmtree(out / "model")
    sent.clear()
    renamed = shutil.copy(tmp_path / "story.txt", tmp_path / "renamed.txt")
    assert (train(path, out, data=renamed).model / "model.safetensors").read_bytes() == model
    assert len(sent) == 1, "the model is written again, with no training"


def test_a_run_whose_checkpoint_is_lost_begins_again_in_stretches_that_fit_a_message(
    gpt2, tmp_path, sent, monkeypatch
):
    path = write_settings(tmp_path, "long_range", gpt2)
    train(path, tmp_path / "whole")
    monkeypatch.setattr(plan, "_MOST_BYTES", 2 * 4 * 15 * 4)
    with pytest.raises(KeyboardInterrupt):
        train(path, tmp_path / "out", observer=StopAt(4))
    shutil.rmtree(tmp_path / "out/work")
    sent.clear()
    train(path, tmp_path / "out")
    assert len(sent) == 4
    assert_same_run(tmp_path / "out", tmp_path / "whole")


def test_a_loss_that_diverges_fails_by_name_and_leaves_no_model(gpt2, tmp_path, sent):
    trained = train(write_settings(tmp_path, "long_range", gpt2, learning_rate=1e30), tmp_path / "out")
    [failure] = trained.failures
    assert (failure.item, trained.model) == ("steps 1 to 6", None)
    assert "not finite at step 2" in failure.cause
    assert "not finite at step 2" in trained.report.read_text()


def test_long_sounds_are_cut_short_ones_named_and_held_out_ones_never_trained_on(tmp_path, sent, monkeypatch):
    path = write_settings(
        tmp_path, "contrastive", seconds=0.5, held_out=["tunes/0.wav", "tunes/1.wav"], steps=7
    )
    soundfile.write(tmp_path / "tunes/long.flac", np.random.default_rng(0).uniform(-1, 1, (88200, 2)), 44100)
    soundfile.write(tmp_path / "tunes/click.wav", np.ones(100) / 2, 16000)
    shutil.copy(tmp_path / "tunes/0.wav", tmp_path / "tunes/copy.wav")
    seen, real = [], plan.TrainingSegment
    monkeypatch.setattr(plan, "TrainingSegment", lambda *parts: seen.append(real(*parts)) or seen[-1])
    [caution, *_] = train(path, tmp_path / "out").cautions
    assert "1 of 26 files (click.wav)" in caution
    trained = {each.values.tobytes() for step in seen[0].steps for each in step}
    assert len(trained) == 22 + 4
    assert max(map(len, trained)) == 2 * 8000
    assert len({each.values.tobytes() for each in seen[0].held_out} - trained) == 2


@pytest.mark.parametrize(
    ("objective", "changes", "message"),
    [
        ("long_range", {"alhpa": 1}, "did you mean 'alpha'"),
        ("long_range", {"alpha": 2}, "alpha: Input should be less than or equal to 1"),
        ("long_range", {"layer": 4}, "`layer` is 4, and .* allows at most 3"),
        ("long_range", {"warmup_steps": 7}, "more than the 6 `steps`"),
        ("long_range", {"distance": 20}, r"too little data.*story\.txt.*`distance`"),
        ("long_range", {"held_out": "story.txt"}, "none is left to train on"),
        ("long_range", {"data": []}, "names no data"),
        ("long_range", {"data": "absent.txt"}, r"absent\.txt does not exist"),
        ("long_range", {"preset": "huge"}, "one of contrastive-paper"),
        ("long_range", {"model": "."}, "has no safetensors weights"),
        ("contrastive", {"data": "run.yaml"}, r"run\.yaml cannot be read as WAV"),
        ("contrastive", {"seconds": 0.01}, "4 are needed"),
        ("contrastive", {"architecture": {"hiden_size": 8}}, "hiden_size: Wav2Vec2Config has no such"),
        ("contrastive", {"architecture": {"hidden_size": 7}}, "makes no model"),
        ("contrastive", {"architecture": {"hidden_size": "wide"}}, "makes no model"),
        ("contrastive", {"architecture": {"num_negatives": 3}}, "sets this itself"),
        ("ctc", {"data": "tunes"}, "needs one with the columns audio and text"),
        ("ctc", {"seconds": 0.25}, "too little data.*fit in `seconds`"),
    ],
)
def test_bad_input_is_refused_before_any_training(objective, changes, message, gpt2, tmp_path, sent):
    with pytest.raises(InputError, match=message):
        train(write_settings(tmp_path, objective, gpt2, **changes), tmp_path / "out")
    assert not sent


def test_a_model_that_is_in_the_way_or_of_another_kind_is_refused(gpt2, tmp_path, sent):
    with pytest.raises(InputError, match="is a gpt2 model, and `ctc` trains wav2vec2"):
        train(write_settings(tmp_path, "ctc", model=str(gpt2)), tmp_path / "out")
    shutil.copytree(gpt2, tmp_path / "model")
    with pytest.raises(InputError, match="is in the way"):
        train(write_settings(tmp_path, "long_range", "model"), tmp_path)


@pytest.mark.parametrize("preset", sorted(path.stem for path in PRESETS.glob("*.yaml")))
def test_each_preset_makes_a_model_and_yields_to_a_file(preset, tmp_path):
    settings = load_settings(write_yaml(tmp_path / "my.yaml", {"preset": preset, "data": "x", "seed": 3}), {})
    assert (settings.seed, settings.data) == (3, (tmp_path / "x",))
    assert settings.steps == yaml.safe_load((PRESETS / f"{preset}.yaml").read_text())["steps"]
    config = model_spec_of(settings, "ab").config
    assert (config.num_hidden_layers == 12) == (preset.endswith("paper") or preset.startswith("long"))


def test_a_file_changes_a_presets_architecture_key_by_key(tmp_path):
    path = write_yaml(tmp_path / "my.yaml", {"preset": "ctc-small", "architecture": {"hidden_size": 64}})
    architecture = load_settings(path, {"data": "x"}).architecture
    assert (architecture["hidden_size"], architecture["num_hidden_layers"]) == (64, 3)


@pytest.mark.heavy
def test_a_run_on_ray_that_is_killed_goes_on_to_the_same_bytes(tmp_path, sent, monkeypatch):
    # Sums depend on how many threads share them.
    monkeypatch.setenv("RAY_OVERRIDE_RESOURCES", '{"CPU": 1}')
    path, out = write_settings(tmp_path, "contrastive", steps=60, checkpoint_every=10), tmp_path / "out"
    job = psutil.Popen([*COMMAND, "train", path, "--out", out], stderr=subprocess.DEVNULL)
    try:
        wait_until((out / "curves.csv").exists)
    finally:
        for process in [job, *job.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        job.wait()
    assert not (out / "model").exists()
    assert "Going on from step" in predcouncil("train", path, "--out", out)
    train(path, tmp_path / "whole")
    assert_same_run(out, tmp_path / "whole")
