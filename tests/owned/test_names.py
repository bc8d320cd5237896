"""Every job, where the working directory, the inputs and the results all have names in Latin-1."""

import json
import os
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest
import soundfile
import yaml

import predcouncil as jobs
from predcouncil.api import imlepp as experimenting
from tests.brain.studies import array_study, write_sweep
from tests.cerebellum.conftest import write_sentences
from tests.imlepp import toy
from tests.jobs.commands import demo_script, few_factors, write_papers, write_yaml
from tests.scripted import Scripted, calibration_script, run_here, scripted_model
from tests.speech.reference import RATE, babble
from tests.training.runs import write_settings, write_story

pytestmark = pytest.mark.skipif(sys.platform == "darwin", reason="macOS allows only UTF-8 in names")

NAME = os.fsdecode("Müller".encode("latin-1"))
OUT = Path(f"{NAME} out")


@pytest.fixture(autouse=True)
def _inside(in_process, monkeypatch, tmp_path):
    (tmp_path / NAME).mkdir()
    monkeypatch.chdir(tmp_path / NAME)


def written(name):
    return (OUT / name).read_text(encoding="utf-8")


def test_a_map(hpc, monkeypatch, tmp_path):
    loaded = run_here(monkeypatch, Scripted(demo_script(hpc) | calibration_script()), tmp_path / "cache")
    write_papers(tmp_path / "demo")
    (papers := Path(NAME)).mkdir()
    shutil.copy(tmp_path / "demo/null-results.pdf", papers / f"{NAME}.pdf")
    (papers / f"{NAME}-empty.txt").touch()
    (untitled := Path(f"{NAME}2.md")).write_text("Neurons answered the omitted tone. " * 30)
    council = write_yaml(Path(f"{NAME}.yaml"), {"members": [{"name": "rater", **scripted_model("rater")}]})
    glossary = few_factors(hpc, Path(f"{NAME}-factors.yaml"))

    mapped = jobs.map_papers(papers, OUT, council=council, ontology=glossary)
    assert mapped.studies == ("Müller",)
    assert [failure.cause for failure in mapped.failures] == ["the file is empty"]
    assert json.loads(written("papers/Müller/paper.json"))["source"] == "Müller.pdf"
    loaded.clear()
    assert jobs.map_papers(papers, OUT).studies == ("Müller",)
    assert not loaded
    assert jobs.add_papers(untitled, OUT).studies == ("Müller2",)
    assert jobs.export_review(OUT, f"{NAME}.xlsx", cells=3) == 3
    assert "Müller2" in written("scores.csv")
    assert jobs.remove(OUT, f"{NAME}2") == "Müller2"


def test_an_import_of_evaluations():
    (folder := Path(NAME)).mkdir()
    (folder / f"{NAME}2020_gemma.json").write_text('{"lo_evaluations": {"Omission Response": 0.4}}')
    jobs.import_scores(folder, OUT, permutations=0)
    assert "Müller2020,gemma" in written("scores.csv")


def test_an_import_with_a_glossary_in_a_table():
    shutil.copy(Path(__file__).parents[2] / "examples/reef/reef.csv", glossary := f"{NAME}.csv")
    Path(table := f"{NAME}-scores.csv").write_text("study,model,F01\nA,m,0.1\n")
    jobs.import_scores(table, OUT, ontology=glossary, permutations=0)
    assert "Müller" in written("report.html")


def test_a_sweep(gpt2):
    sweep = write_sweep(Path(), gpt2, array_study(Path(), 3, volumes=50), [1], folds=3, delays=2)
    Path("s2.npy").unlink()
    for _ in range(2):
        swept = jobs.brain_sweep(shutil.copy(sweep, f"{NAME}.yaml"), OUT)
        assert len(swept.failures) == 1
    assert "Müller" in written("report.html")


def test_speech(tiny_speech):
    for n in range(8):
        (speaker := Path(NAME, f"{NAME}{n // 4}")).mkdir(parents=True, exist_ok=True)
        soundfile.write(bytes(speaker / f"{NAME}{n % 2}_{n}.wav"), babble(0.2, n), RATE)
    (speaker / f"{NAME}0_9.wav").write_text("no sound")
    examined = jobs.speech_abx(NAME, OUT, models=tiny_speech, names="{label}_{take}", layers=[1])
    assert len(examined.failures) == 1
    assert "Müller1" in written("abx_speakers.csv")
    assert "Müller" in written("report.html")


@pytest.mark.parametrize("objective", ["long_range", "contrastive"])
def test_training(objective, gpt2, tmp_path):
    settings = write_settings(tmp_path, objective, gpt2, steps=2)
    if objective == "long_range":
        data = write_story(Path(f"{NAME}.txt"))
    else:
        data = (tmp_path / "tunes").rename(NAME)
        (data / "0.wav").rename(data / f"{NAME}.wav")
    for _ in range(2):
        assert not jobs.train(shutil.copy(settings, f"{NAME}.yaml"), OUT, data=data).failures
    assert pd.read_csv(OUT / "curves.csv")["step"].max() == 2
    assert "Müller" in written("report.html")


def test_circuits():
    for book in range(5):
        Path(f"{NAME}{book}.txt").write_text("\n".join(write_sentences(60, book)))
    for _ in range(2):
        jobs.cerebellum(".", OUT, cells=8, epochs=1)
    assert json.loads(written("results.json"))["corpus"]["held_out_books"][0].startswith("Müller")
    assert jobs.next_words(OUT, "The").heard == ("the",)


def test_an_experiment(monkeypatch):
    monkeypatch.setattr(experimenting, "_module", lambda *_: toy)
    monkeypatch.setattr(experimenting, "experiment_names", lambda: ["toy"])
    assert not jobs.imlepp("toy", OUT, data=".").failures
    assert json.loads(written("results.json"))


def test_a_models_folder_is_refused_by_name(gpt2):
    shutil.copytree(gpt2, "model")
    settings = write_settings(Path(), "long_range", "model", steps=2)
    sweep = write_sweep(Path(), "model", array_study(Path(), 1, volumes=50), [1])
    Path("council.yaml").write_text(yaml.safe_dump({"members": [{"name": "own", "model": "model"}]}))
    for job in (
        lambda: jobs.train(settings, "a"),
        lambda: jobs.brain_sweep(sweep, "b"),
        lambda: jobs.map_papers("story.txt", "c", council="council.yaml"),
    ):
        with pytest.raises(jobs.InputError, match=r"Müller/model.*UTF-8"):
            job()
