"""After one run with a hub, a job needs no network and tries none."""

import os
import subprocess
import sys

import pytest

from predcouncil.engines import hub
from predcouncil.schemas.council import Council, Model
from tests.hub import serving
from tests.jobs.commands import assert_same_scores, few_factors, predcouncil, scores, write_yaml
from tests.jobs.isolation import assert_loopback_only, require_tracing, traced

pytestmark = pytest.mark.heavy


def test_a_second_map_needs_no_network_after_the_first_has_filled_the_cache(
    demo_papers, hpc, judge, monkeypatch, tmp_path
):
    require_tracing()
    folders = {model.model: hub.files(Model(model=model.model)) for model in Council(members=[judge]).models}
    models = {
        name: {file.name: file.read_bytes() for file in folder.iterdir() if file.is_file()}
        for name, folder in folders.items()
    }
    council = "--council", write_yaml(tmp_path / "council.yaml", {"members": [judge]})
    glossary = "--ontology", few_factors(hpc, tmp_path / "few.yaml")
    arguments = "map", demo_papers / "null-results.pdf", *council, *glossary, "--out"
    for name in [name for name in os.environ if name.startswith("HF_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
    with serving(models) as server:
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        assert "to download" in " ".join(predcouncil("doctor", *council).split())
        assert "Downloading" in predcouncil(*arguments, tmp_path / "first")

    # The hub's address is now one that nothing else could be given, so the trace shows any try.
    monkeypatch.setenv("HF_ENDPOINT", "http://127.0.0.1:7")
    output = predcouncil(*arguments, tmp_path / "second", prefix=traced(tmp_path / "map.trace"))
    output += predcouncil("doctor", *council, prefix=traced(tmp_path / "doctor.trace"))
    assert "download" not in output.lower()
    assert_same_scores(scores(tmp_path / "second"), scores(tmp_path / "first"))
    assert scores(tmp_path / "second")["score"].mean() < 0
    assert_loopback_only(tmp_path / "map.trace")
    assert "htons(7)" not in (tmp_path / "map.trace").read_text()
    assert "AF_INET" not in (tmp_path / "doctor.trace").read_text()


def test_a_program_that_imported_ray_first_stays_on_loopback_too(demo_papers, tmp_path):
    require_tracing()
    program = "import sys, ray, predcouncil; predcouncil.read_papers(*sys.argv[1:], figures=False)"
    arguments = demo_papers / "null-results.pdf", tmp_path / "out"
    subprocess.run([*traced(tmp_path / "trace"), sys.executable, "-c", program, *arguments], check=True)
    assert_loopback_only(tmp_path / "trace")
