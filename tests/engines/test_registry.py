"""A new engine takes one file and one line."""

import pytest

import predcouncil as jobs
from predcouncil.engines.registry import ENGINES, EngineSpec
from tests.in_process import run_in_process

FACTOR = {"number": 1, "name": "Firing", "hypothesis": "H1"}
GLOSSARY = {
    "hypotheses": [{"id": "H1", "name": "Surprise"}],
    "factors": [
        FACTOR | {"claim": "Firing rises after surprise.", "opposite": "Firing falls after surprise."}
    ],
}


@pytest.fixture
def council(tmp_path, monkeypatch):
    from huggingface_hub.constants import HF_HOME

    monkeypatch.setenv("HF_HOME", HF_HOME)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "weights").mkdir()
    (tmp_path / "weights/config.json").write_text("{}")
    (tmp_path / "weights/model.safetensors").write_bytes(b"none")
    return {"members": [{"name": "new", "engine": "keywords", "model": "weights"}]}


def test_a_registered_engine_is_checked_placed_and_scores_a_map(council, tmp_path, monkeypatch):
    monkeypatch.setitem(ENGINES, "keywords", EngineSpec("tests.engines.keywords"))

    assert jobs.doctor(council).problems == []
    run_in_process(monkeypatch)
    verbs = ("rises", "falls")
    for verb in verbs:
        text = f"We recorded from forty neurons in awake mice. We found that firing {verb} after surprise."
        (tmp_path / f"{verb}.md").write_text(f"# Firing and surprise, study {verb}\n\n## Results\n\n{text}\n")
    result = jobs.map_papers([f"{verb}.md" for verb in verbs], "out", council=council, glossary=GLOSSARY)
    assert not result.failures
    rises, falls = (jobs.explain("out", verb, 1).opinions[0].cells[0].score for verb in verbs)
    assert rises > 0 > falls


def test_an_unknown_engine_is_refused_with_the_known_ones(council, tmp_path):
    (tmp_path / "paper.md").write_text("# A paper\n\nIts text.")
    with pytest.raises(jobs.InputError, match=r"engine 'keywords'\. Choose from transformers, mlx"):
        jobs.map_papers("paper.md", "out", council=council)
    assert not (tmp_path / "out").exists()
